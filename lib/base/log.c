#include "base/log.h"

#include <stdio.h>
#include <time.h>

#include "base/buf.h"
#include "base/clock.h"
#include "base/text.h"

static void write_line(const char *level, const char *message)
{
    int64_t now_ms = clock_epoch_ms();
    time_t seconds = now_ms / 1000;
    struct tm utc;
    char stamp[32];
    strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%S", gmtime_r(&seconds, &utc));
    AUTO(arena) scratch = arena_new();
    fprintf(stderr, "%s.%03dZ %s: %s\n", stamp, (int)(now_ms % 1000), level, text_printable(scratch, message));
}

PRINTF(2, 0) static void write_formatted(const char *level, const char *format, va_list args)
{
    AUTO_BUF message = { 0 };
    buf_vprintf(&message, format, args);
    write_line(level, buf_text(&message));
}

void log_info(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    write_formatted("info", format, args);
    va_end(args);
}

void log_warning(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    write_formatted("warning", format, args);
    va_end(args);
}

bool log_err(struct err *err)
{
    if (!err)
        return false;
    write_line("error", err->message);
    err_free(err);
    return true;
}
