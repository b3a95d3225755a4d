/* The one progress bar, on stderr, and only if that is a terminal. Any thread may move it. */
#pragma once

#include "base/base.h"

/* `total` is the sum of the totals, in bytes, that the shares start with. */
void progress_start(const char *label, int64_t total);

/* What one piece of the work has put on the bar. */
struct progress_share {
    int64_t done, total;
};

/* `done` may go down, for a piece that starts again. A `total` of 0 leaves the share's as it is. */
void progress_set(struct progress_share *share, int64_t done, int64_t total);
/* The same as an http_call's `progress`, whose context is a share or begins with one. */
void progress_of_upload(void *share, int64_t sent, int64_t to_send, int64_t received, int64_t to_receive);
void progress_of_download(void *share, int64_t sent, int64_t to_send, int64_t received, int64_t to_receive);

/* Clears the line, for another to be printed. The bar comes back when it next moves. */
void progress_hide(void);
void progress_end(void);

/* The line that is drawn, of at most `columns` characters. */
void progress_format(char *line, int columns, const char *label, int64_t done, int64_t total, double seconds);
