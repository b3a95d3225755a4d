#include "runner/metrics.h"

struct metrics *metrics_start(struct attempt *attempt)
{
    (void)attempt;
    return NULL;
}

void metrics_free(struct metrics *metrics)
{
    (void)metrics;
}
