#include "cli/progress.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"

enum { COLUMNS_DEFAULT = 80, COLUMNS_MAX = 120, FIGURES_COLUMNS = 42, BAR_COLUMNS_MIN = 5 };
static const double REDRAW_SECONDS = 0.1;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct bar {
    const char *label; /* NULL while there is nothing to draw */
    int64_t done, total;
    double started, drawn; /* `drawn` is 0 while the line is clear */
} bar;

void progress_format(char *line, int columns, const char *label, int64_t done, int64_t total, double seconds)
{
    AUTO(arena) scratch = arena_new();
    const char *figures = text_from_bytes(scratch, done), *gauge = "";
    if (total > 0) {
        double share = MIN((double)done / (double)total, 1);
        int width = columns - (int)strlen(label) - (int)strlen(" [] ") - FIGURES_COLUMNS;
        figures =
            arena_printf(scratch, "%3d%%  %s of %s", (int)(100 * share), figures, text_from_bytes(scratch, total));
        if (width >= BAR_COLUMNS_MIN) {
            char *filled = arena_alloc(scratch, width + 1, 1);
            gauge = arena_printf(scratch, "[%-*s] ", width, (char *)memset(filled, '=', (size_t)(share * width)));
        }
    }
    if (seconds >= REDRAW_SECONDS)
        figures =
            arena_printf(scratch, "%s  %s/s", figures, text_from_bytes(scratch, (int64_t)((double)done / seconds)));
    snprintf(line, (size_t)columns + 1, "%s %s%s", label, gauge, figures);
}

static void draw(double now)
{
    struct winsize window = { 0 };
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    char line[COLUMNS_MAX];
    int columns = MIN(window.ws_col ? window.ws_col : COLUMNS_DEFAULT, COLUMNS_MAX) - 1; /* the last one would wrap */
    progress_format(line, columns, bar.label, bar.done, bar.total, now - bar.started);
    fprintf(stderr, "\r%s\033[K", line);
    bar.drawn = now;
}

void progress_start(const char *label, int64_t total)
{
    if (isatty(STDERR_FILENO) && !text_equal(getenv("TERM"), "dumb"))
        bar = (struct bar){ .label = label, .total = total, .started = clock_seconds() };
}

void progress_set(struct progress_share *share, int64_t done, int64_t total)
{
    struct progress_share before = *share;
    *share = (struct progress_share){ done, total > 0 ? total : before.total };
    pthread_mutex_lock(&lock);
    bar.done += share->done - before.done;
    bar.total += share->total - before.total;
    double now = clock_seconds();
    if (bar.label && done != before.done && (now - bar.drawn >= REDRAW_SECONDS || bar.done == bar.total))
        draw(now);
    pthread_mutex_unlock(&lock);
}

void progress_of_upload(void *share, int64_t sent, int64_t to_send, int64_t received, int64_t to_receive)
{
    (void)received, (void)to_receive;
    progress_set(share, sent, to_send);
}

void progress_of_download(void *share, int64_t sent, int64_t to_send, int64_t received, int64_t to_receive)
{
    (void)sent, (void)to_send;
    progress_set(share, received, to_receive);
}

void progress_hide(void)
{
    pthread_mutex_lock(&lock);
    if (bar.drawn)
        fputs("\r\033[K", stderr);
    bar.drawn = 0;
    pthread_mutex_unlock(&lock);
}

void progress_end(void)
{
    progress_hide();
    bar.label = NULL;
}
