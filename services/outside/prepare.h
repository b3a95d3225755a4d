/* `ffdl-server prepare`: all that must be done to an outside database before an API or a scheduler starts on it. It is
 * safe to repeat, and to run several times at once, so that every pod or container can begin with it. */
#pragma once

#include "base/flags.h"

#define PREPARE_ADMIN_NAME "FFDL_ADMIN_NAME"
#define PREPARE_ADMIN_PASSWORD "FFDL_ADMIN_PASSWORD"
#define PREPARE_SUMMARY \
    "Wait for an outside database, migrate it, and add the first admin\n" \
    "The admin is $" PREPARE_ADMIN_NAME ", with $" PREPARE_ADMIN_PASSWORD ", and is added only while nobody has a " \
    "password."

extern const struct flag prepare_flags[];

MUST_USE struct err *prepare_run(struct arena *arena, const char *const *arguments);
