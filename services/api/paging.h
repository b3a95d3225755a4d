/* The query of `loglines` and `emetrics`: which records make a page. Pure.
 *
 * A job's records are numbered from 1 with no gaps (`rindex`), and their `time` must strictly increase, since clients
 * ask for the next page with the last time + 1. */
#pragma once

#include "base/arena.h"

enum { PAGING_SIZE_DEFAULT = 10, PAGING_SIZE_MAX = 10000 };

/* FfDL's `code`s for a 422. */
enum paging_refusal { PAGING_OK, PAGING_WRONG_TYPE = 601, PAGING_NOT_IN_ENUM = 606, PAGING_TOO_SMALL = 609 };

struct paging_query {
    const char *pagesize, *pos, *since_time, *search_type; /* each may be NULL */
};

enum paging_since {
    PAGING_FROM_START,
    PAGING_SINCE_TIME, /* `since` is a record's `time` */
    PAGING_SINCE_AGO,  /* `since` is a time counted back from now, as by "10m" */
    PAGING_LAST,       /* `since` is a count of records from the end */
};

struct paging {
    int64_t size, pos;
    enum paging_since kind;
    int64_t since;
    /* Why it was refused; or, if it was not, why its page is empty whatever the job holds, which FfDL answers with
     * 200. Else NULL. */
    const char *problem;
};

MUST_USE enum paging_refusal paging_parse(struct arena *arena, struct paging_query query, int64_t now_ms,
                                          struct paging *paging);

static inline bool paging_is_by_time(const struct paging *paging)
{
    return paging->kind == PAGING_SINCE_TIME || paging->kind == PAGING_SINCE_AGO;
}

struct paging_range {
    int64_t first, count; /* of rindexes that exist; `count` may be 0 */
};

/* The page among `total` records. `first_since` matters only if paging_is_by_time(): it is the rindex of the first
 * record from paging->since on, or total + 1 if there is none. */
struct paging_range paging_range(const struct paging *paging, int64_t total, int64_t first_since);
