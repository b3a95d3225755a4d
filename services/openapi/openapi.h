/* The API's description, made of the files in subjects/, for programs and for people. */
#pragma once

#include "json/json.h"

/* Borrows nothing from `arena`. */
MUST_USE struct err *openapi_document(struct arena *arena, json_t **document);

struct openapi_page {
    const char *html;   /* needs nothing from anywhere else, and has no script */
    const char *policy; /* a Content-Security-Policy that allows it its own style and no more */
};

struct openapi_page openapi_page(struct arena *arena, const json_t *document);
