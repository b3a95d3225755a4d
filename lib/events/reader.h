/* The scalars in an event file that may still be growing, and that nobody vouches for. Memory stays near 1 MiB,
 * however large the file's images and graphs are. */
#pragma once

#include "base/err.h"

#define EVENTS_DAMAGE_MAX (64 * MIB)

/* How far a file has been read. `{ 0 }` is its start. */
struct events_cursor {
    int64_t offset;
    int64_t damaged; /* bytes passed over in search of a sound record; at EVENTS_DAMAGE_MAX the file is given up */
    bool ours;       /* events_open made the file */
};

struct events_point {
    const char *tag; /* any bytes but NUL */
    int64_t step;
    double wall_time, value;
    bool single; /* the value has no more precision than a float */
};

/* While it runs, the cursor's offset is that of the point's record. */
typedef void events_visitor(void *context, const struct events_point *point);

/* Reads on for about `bytes`, and says whether there is `more` already. A record that is cut short is left for a later
 * call, when its writer may have completed it. */
MUST_USE struct err *events_read(int fd, struct events_cursor *cursor, int64_t bytes, events_visitor *visit,
                                 void *context, bool *more);
