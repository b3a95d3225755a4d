/* Whether the database and the store work. Each is tried on a thread of its own, so that whoever asks never waits:
 * every second while somebody asks or something is wrong, and otherwise now and then. */
#pragma once

#include "settings/settings.h"

enum condition { CONDITION_UNKNOWN, CONDITION_OK, CONDITION_FAILING, CONDITION_SILENT };

struct vital_signs {
    enum condition database, schema, store;
    bool led;     /* a scheduler leads */
    bool stalled; /* but its executor can start nothing */
};

struct vitals;

/* Waits a moment for the first findings. Borrows `settings`. Changes are logged, with their causes. */
MUST_USE struct err *vitals_start(const struct settings *settings, struct vitals **out);
/* Waits for a query that is under way. */
void vitals_free(struct vitals *vitals);
DEFINE_AUTO(vitals)

/* From any thread. */
struct vital_signs vitals_read(struct vitals *vitals);
const char *condition_name(enum condition condition);

/* Whether the platform's own bucket can be listed, or is merely not there yet. */
MUST_USE struct err *vitals_try_store(struct store *store);
