#pragma once

#include <stdint.h>

/* Seconds on a clock that never goes back; only differences mean anything. */
double clock_seconds(void);
/* Milliseconds since 1970. */
int64_t clock_epoch_ms(void);
/* Returns early when a signal is handled. */
void clock_sleep(double seconds);
