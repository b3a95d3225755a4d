#pragma once

#include "db/db.h"

struct login {
    const char *password_hash; /* NULL if there is no such user, or it is the demo login or a gateway's */
    bool any_real_user;        /* someone has been added, so the demo login is over */
};

MUST_USE struct err *db_user_login(struct db *db, struct arena *arena, const char *name, struct login *login);
/* ERR_CONFLICT if the name is taken. The demo login's name is not: whoever takes it keeps its jobs. */
MUST_USE struct err *db_user_add(struct db *db, const char *name, const char *password_hash);
/* Makes sure that there is a user of this name, who has no password if new. */
MUST_USE struct err *db_user_note(struct db *db, const char *name);
