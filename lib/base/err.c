#include "base/err.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/buf.h"

PRINTF(3, 0) static struct err *compose(enum err_kind kind, const char *cause, const char *format, va_list args)
{
    AUTO_BUF text = { 0 };
    buf_vprintf(&text, format, args);
    if (cause)
        buf_printf(&text, ": %s", cause);
    struct err *err = memory_new(sizeof *err + text.length + 1);
    err->kind = kind;
    memcpy(err->message, buf_text(&text), text.length);
    return err;
}

struct err *err_new(enum err_kind kind, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    struct err *err = compose(kind, NULL, format, args);
    va_end(args);
    return err;
}

struct err *err_errno(const char *format, ...)
{
    int number = errno;
    va_list args;
    va_start(args, format);
    struct err *err = compose(number == ENOENT ? ERR_NOT_FOUND : ERR_INTERNAL, strerror(number), format, args);
    va_end(args);
    return err;
}

struct err *err_wrap(struct err *cause, const char *format, ...)
{
    if (!cause)
        return NULL;
    va_list args;
    va_start(args, format);
    struct err *err = compose(cause->kind, cause->message, format, args);
    va_end(args);
    err_free(cause);
    return err;
}

struct err *err_as(enum err_kind kind, struct err *err)
{
    if (err)
        err->kind = kind;
    return err;
}

struct err *err_ignore(enum err_kind kind, struct err *err)
{
    if (!err_is(err, kind))
        return err;
    err_free(err);
    return NULL;
}

void err_free(struct err *err)
{
    free(err);
}
