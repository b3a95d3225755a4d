/* multipart/form-data, read as it arrives. libmicrohttpd's own reader refuses forms that RFC 7578 allows and that
 * .NET and Java send: with unquoted names, a parameter after the boundary, or bytes after the last part. */
#pragma once

#include "base/err.h"

/* What they are given is only lent. */
struct form_sink {
    struct err *(*part)(void *context, const char *name, const char *filename); /* either may be NULL */
    struct err *(*bytes)(void *context, const char *bytes, size_t count);       /* the next of that part */
    void *context;
};

struct form;

MUST_USE struct err *form_open(const char *content_type, struct form_sink sink, struct form **out);
void form_free(struct form *form);
DEFINE_AUTO(form)

MUST_USE struct err *form_feed(struct form *form, const char *bytes, size_t count);
/* Fails if the form was cut off. */
MUST_USE struct err *form_finish(const struct form *form);
