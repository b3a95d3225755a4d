#include "journal/bar.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { CELLS_MIN = 8, CELLS_MAX = 30 };

static void put_time(struct buf *text, double seconds)
{
    int64_t whole = (int64_t)fmin(ceil(seconds), 1e15);
    if (whole >= 3600)
        buf_printf(text, "%" PRId64 ":%02d", whole / 3600, (int)(whole / 60 % 60));
    else
        buf_printf(text, "%d", (int)(whole / 60));
    buf_printf(text, ":%02d", (int)(whole % 60));
}

static void put_count(const struct bar *bar, struct buf *text)
{
    if (bar->last_step == 0) {
        buf_printf(text, "step %" PRId64 "  ", bar->step);
        put_time(text, bar->seconds);
        buf_puts(text, " so far");
        return;
    }
    buf_printf(text, "%3d%%  %" PRId64 "/%" PRId64, (int)(100 * bar->step / bar->last_step), bar->step, bar->last_step);
    if (bar->step == bar->first_step)
        return;
    buf_puts(text, "  ");
    put_time(text, bar->seconds * (double)(bar->last_step - bar->step) / (double)(bar->step - bar->first_step));
    buf_puts(text, " left");
}

void bar_format(const struct bar *bar, int columns, struct buf *text)
{
    AUTO_BUF words = { 0 };
    put_count(bar, &words);
    int frame = (int)strlen("[] "), least = bar->last_step > 0 ? frame + CELLS_MIN : 0;
    if (*bar->figures && least + (int)(words.length + strlen("  ") + strlen(bar->figures)) <= columns)
        buf_printf(&words, "  %s", bar->figures);
    int cells = MIN(columns - frame - (int)words.length, CELLS_MAX);
    if (bar->last_step > 0 && cells >= CELLS_MIN) {
        buf_puts(text, "[");
        for (int cell = 1; cell <= cells; cell++)
            buf_puts(text, cell * bar->last_step <= cells * bar->step ? "#" : "-");
        buf_puts(text, "] ");
    }
    buf_printf(text, "%.*s", columns, words.data);
}
