/* The whole platform on one machine: PostgreSQL, the local store, the API and the scheduler, under one folder. */
#pragma once

#include "base/arena.h"
#include "base/err.h"

enum { STACK_DEFAULT_PORT = 8080 };

struct stack_options {
    const char *state_folder; /* absolute; made if it is not there */
    const char *config_file;  /* absolute and already checked, or NULL */
    int port;                 /* the API's; 0 picks free ones, and -1 means that none was asked for */
    bool detach;
};

/* Starts every part, and again whenever one dies. Returns when it is told to stop or, with `detach`, when ready. */
MUST_USE struct err *stack_up(const struct stack_options *options);
/* Returns once nothing of this state folder runs. With `force`, running jobs get no time to save their work. */
MUST_USE struct err *stack_down(const char *state_folder, bool force);
/* The address, with its password, of the database of the platform that is up on this folder. */
MUST_USE struct err *stack_database_url(struct arena *arena, const char *state_folder, const char **url);
