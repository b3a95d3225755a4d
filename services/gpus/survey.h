/* The cards of this machine, and what a container needs in order to use them. */
#pragma once

#include "gpus/grant.h"
#include "job/card.h"
#include "settings/settings.h"

struct gpu {
    struct card card;
    unsigned minor;    /* the N of /dev/nvidiaN */
    const char *fault; /* why jobs cannot have it, or NULL */
    struct grant own;
};

struct survey {
    struct arena *arena;
    bool switched_off;          /* the operator wants no card used, so the driver was not asked */
    bool driver_broken;         /* there is one, but it gives no card */
    const char *driver_version; /* NULL if there is no driver, or a broken one */
    const char *cdi_spec;       /* the file that the grants come from; NULL if they come from looking */
    struct gpu *gpus;           /* by index */
    size_t n_gpus;
    struct cards offered; /* those with no fault */
    struct grant common;  /* what goes with any card */
    const char **warnings;
    size_t n_warnings;
};

/* Cannot fail: whatever is wrong costs cards, and gives a warning. Borrows nothing. */
struct survey *survey_take(const struct gpu_settings *settings);
void survey_free(struct survey *survey);
DEFINE_AUTO(survey)

/* Logs its warnings, but for those that `earlier`, which may be NULL, had too. */
void survey_warn(const struct survey *survey, const struct survey *earlier);
/* All that a container with these cards, or with none, is given. It borrows from the survey.
 * ERR_BUSY if one of them is not on offer. */
MUST_USE struct err *survey_grant(const struct survey *survey, struct arena *arena, struct cards cards,
                                  struct grant *grant);
/* For an operator to read, on stdout. */
void survey_print(const struct survey *survey);
