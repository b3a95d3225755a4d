/* The verbs for logins, tokens and the audit trail, and the flags that only they have. */
#pragma once

#include "cli/commands.h"

struct account_flags {
    bool admin, password_stdin;
    const char *expires, *user, *target, *outcome;
    int64_t before;
};

extern struct account_flags account_given;

command cli_users_list, cli_users_add, cli_users_password, cli_users_admin, cli_users_disable, cli_users_enable;
command cli_password, cli_tokens_list, cli_tokens_add, cli_tokens_revoke, cli_audit;

/* Refuses a token where its name belongs, since a path may be logged. `lister` is the verb that shows the names. */
MUST_USE struct err *tokens_check_is_name(const char *word, const char *lister);
