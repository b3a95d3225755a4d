#include "http_server/form.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/buf.h"
#include "base/text.h"

#define CRLF "\r\n"

enum { BOUNDARY_MAX = 200, HEAD_BYTES_MAX = 16 << 10 };

struct form {
    struct form_sink sink;
    enum { IN_PREAMBLE, IN_HEAD, IN_PART, IN_EPILOGUE } place;
    struct buf delimiter;
    struct buf pending; /* what only later bytes can make sense of */
};

/* Moves `*text` past a value, quoted or not. A backslash that escapes nothing stays, as in a Windows path. */
static const char *take_value(struct arena *arena, const char **text)
{
    const char *at = *text + strspn(*text, " \t");
    if (*at != '"') {
        *text = at + strcspn(at, ";");
        return text_trim(arena, arena_copy(arena, at, *text - at));
    }
    AUTO_BUF value = { 0 };
    for (at++; *at && *at != '"'; at++) {
        at += at[0] == '\\' && (at[1] == '"' || at[1] == '\\');
        buf_append(&value, at, 1);
    }
    *text = at;
    return arena_strdup(arena, buf_text(&value));
}

/* In a header such as `form-data; name="a"; filename=b`. NULL if absent. */
static const char *parameter(struct arena *arena, const char *header, const char *name)
{
    for (const char *at = header; at && (at = strchr(at, ';'));) {
        size_t length = strcspn(++at, "=;");
        if (at[length] != '=')
            continue;
        const char *key = text_trim(arena, arena_copy(arena, at, length));
        at += length + 1;
        const char *value = take_value(arena, &at);
        if (strcasecmp(key, name) == 0)
            return value;
    }
    return NULL;
}

struct err *form_open(const char *content_type, struct form_sink sink, struct form **out)
{
    AUTO(arena) scratch = arena_new();
    const char *boundary = parameter(scratch, content_type, "boundary");
    if (text_empty(boundary) || strlen(boundary) > BOUNDARY_MAX)
        return err_new(ERR_INVALID, "the form has no usable boundary; give one in Content-Type");
    struct form *form = *out = memory_new(sizeof *form);
    form->sink = sink;
    buf_printf(&form->delimiter, CRLF "--%s", boundary);
    buf_puts(&form->pending, CRLF); /* the first delimiter needs none of its own */
    return NULL;
}

void form_free(struct form *form)
{
    buf_release(&form->delimiter);
    buf_release(&form->pending);
    free(form);
}

static struct err *refuse(void)
{
    return err_new(ERR_INVALID, "the form is malformed or cut off; send it as multipart/form-data, as `curl -F` does");
}

static struct err *begin_part(struct form *form, const char *head, size_t length)
{
    AUTO(arena) scratch = arena_new();
    char *header = strcasestr(arena_copy(scratch, head, length), CRLF "Content-Disposition:");
    if (header) {
        header += strlen(CRLF);
        header[strcspn(header, CRLF)] = '\0';
    }
    form->place = IN_PART;
    return form->sink.part(form->sink.context, parameter(scratch, header, "name"),
                           parameter(scratch, header, "filename"));
}

/* This and the next say how many of the bytes they have `used`: none if they need more. */
static struct err *read_head(struct form *form, const char *bytes, size_t count, size_t *used)
{
    if (text_starts_with(bytes, "--")) {
        form->place = IN_EPILOGUE;
        *used = count;
        return NULL;
    }
    const char *end = memmem(bytes, MIN(count, HEAD_BYTES_MAX), CRLF CRLF, strlen(CRLF CRLF));
    *used = end ? end + strlen(CRLF CRLF) - bytes : 0;
    if (end)
        return begin_part(form, bytes, end - bytes);
    return count < HEAD_BYTES_MAX ? NULL : refuse();
}

static struct err *read_content(struct form *form, const char *bytes, size_t count, size_t *used)
{
    const char *end = memmem(bytes, count, form->delimiter.data, form->delimiter.length);
    size_t content = end ? (size_t)(end - bytes) : count - MIN(count, form->delimiter.length - 1);
    *used = content + (end ? form->delimiter.length : 0);
    if (form->place == IN_PART && content > 0)
        TRY(form->sink.bytes(form->sink.context, bytes, content));
    if (end)
        form->place = IN_HEAD;
    return NULL;
}

struct err *form_feed(struct form *form, const char *bytes, size_t count)
{
    if (form->place == IN_EPILOGUE)
        return NULL;
    struct buf *pending = &form->pending;
    buf_append(pending, bytes, count);
    size_t at = 0, used;
    do {
        TRY((form->place == IN_HEAD ? read_head : read_content)(form, pending->data + at, pending->length - at, &used));
        at += used;
    } while (used > 0);
    memmove(pending->data, pending->data + at, pending->length - at);
    buf_truncate(pending, pending->length - at);
    return NULL;
}

struct err *form_finish(const struct form *form)
{
    return form->place == IN_EPILOGUE ? NULL : refuse();
}
