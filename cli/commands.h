/* The CLI's verbs. Their first lines of output are FfDL's to the letter, since people's scripts parse them. */
#pragma once

#include "cli/client.h"

struct given_flags {
    bool json, follow, definition, trained_model;
    const char *filename;
};

extern struct given_flags given;

typedef struct err *command(struct arena *arena, const char *const *arguments);

command cli_train;
command cli_list, cli_show;
command cli_logs, cli_halt, cli_delete;
command cli_download;
