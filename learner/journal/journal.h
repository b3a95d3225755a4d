/* What a run tells of itself as it goes: lines in a log, and charts for TensorBoard. On a terminal a progress bar takes
 * the place of the lines about steps. Nothing that goes wrong here stops the run. */
#pragma once

#include <stdio.h>

#include "schedule/judging.h"

struct journal;

/* `done` steps were taken before. The charts go in `charts_folder`. */
struct journal *journal_new(FILE *log, const char *charts_folder, struct span span, int64_t done);
void journal_free(struct journal *journal);
DEFINE_AUTO(journal)

/* How the steps since the last call went. */
void journal_steps(struct journal *journal, int64_t step, struct score score, double rate, double samples_per_second);
void journal_test(struct journal *journal, int64_t step, struct score score);
void journal_say(struct journal *journal, const char *format, ...) PRINTF(2, 3);
/* Moves the bar. It is cheap enough for every step. `now` is clock_seconds(). */
void journal_tick(struct journal *journal, int64_t step, double now);
