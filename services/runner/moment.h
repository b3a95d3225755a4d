#pragma once

#include <time.h>

/* On CLOCK_MONOTONIC, for a wait that is to end by then. */
static inline struct timespec moment_after(long ms)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    long nanoseconds = now.tv_nsec + ms % 1000 * 1000000;
    return (struct timespec){ now.tv_sec + ms / 1000 + nanoseconds / 1000000000, nanoseconds % 1000000000 };
}
