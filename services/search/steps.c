#include "search/steps.h"

int64_t steps_trained(const struct stretch *attempts, size_t count)
{
    int64_t trained = 0, reached = 0;
    for (const struct stretch *each = attempts; each < attempts + count; each++) {
        const bool went_on = each->first > attempts->first && each->first < each->last;
        const int64_t start = went_on ? MIN(each->first - 1, reached) : 0;
        if (__builtin_add_overflow(trained, MAX(each->last - start, 0), &trained))
            return INT64_MAX;
        reached = each->last;
    }
    return trained;
}
