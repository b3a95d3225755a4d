/* One look at a sweep, and all that follows from it. Shared by the files of this folder. */
#pragma once

#include "base/buf.h"
#include "db/trials.h"
#include "vault/vault.h"

struct turn {
    struct db *db;
    struct arena *arena;
    const struct vault *vault;
    struct sweep_state *state;
    const struct sweep *sweep; /* its spec's */
    struct buf log;            /* what it has said */
    const char *obstacle;      /* for its owner to know: what holds it up, or looks wrong */
};

static inline struct trial_facts *facts_of(const struct turn *turn, const struct trial *trial)
{
    return &turn->state->facts[trial->number - 1];
}

MUST_USE struct err *steer_sweep(struct db *db, const struct vault *vault, const char *sweep_id);
/* A line of the sweep's log. */
void steer_say(struct turn *turn, const char *format, ...) PRINTF(2, 3);
/* Has the sweep fail once its trials have been halted. The first reason stands. */
void steer_give_up(struct turn *turn, const char *format, ...) PRINTF(2, 3);

/* watch.c: takes in the trials' metrics and ends, and halts those that ASHA finds weak. */
MUST_USE struct err *steer_watch(struct turn *turn);

/* moves.c. Each says whether the sweep is over. */
/* Queues all that the search asks for, and that there is room for. */
MUST_USE struct err *steer_advance(struct turn *turn, bool *over);
MUST_USE struct err *steer_wind_down(struct turn *turn, bool *over);
