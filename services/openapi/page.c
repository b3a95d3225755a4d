/* The description as one page of HTML: a table of contents, each route, and each shape. */
#include "openapi/openapi.h"

#include <ctype.h>
#include <sodium.h>
#include <string.h>

#include "base/buf.h"
#include "base/text.h"

static const char style[] = ":root{color-scheme:light dark}"
                            "body{font:16px/1.5 system-ui,sans-serif;max-width:62em;margin:2em auto;padding:0 1em}"
                            "h3{margin:2em 0 .3em}code{font-size:.9em;overflow-wrap:anywhere}"
                            "table{border-collapse:collapse;width:100%;margin:.6em 0}"
                            "th,td{border-top:1px solid #8886;padding:.3em .8em .3em 0;text-align:left;"
                            "vertical-align:top}td:first-child{white-space:nowrap}";

struct page {
    struct buf html;
    const json_t *document;
};

struct operation {
    const char *method, *path;
    const json_t *json, *shared; /* the second: the parameters of all the path's operations */
};

/* Escaped, with `this` as code. NULL is nothing. */
static void put_text(struct page *page, const char *text)
{
    for (bool in_code = false; text && *text; text++)
        if (*text == '`')
            buf_puts(&page->html, (in_code = !in_code) ? "<code>" : "</code>");
        else if (strchr("&<>\"'", *text))
            buf_printf(&page->html, "&#%d;", *text);
        else
            buf_append(&page->html, text, 1);
}

static void put_between(struct page *page, const char *before, const char *text, const char *after)
{
    buf_puts(&page->html, before);
    put_text(page, text);
    buf_puts(&page->html, after);
}

static const json_t *component(const struct page *page, const char *kind)
{
    return json_object_get(json_object_get(page->document, "components"), kind);
}

/* The name of the component that `json` refers to, or NULL. */
static const char *referred(const json_t *json)
{
    const char *reference = json_member_text(json, "$ref");
    return reference ? strrchr(reference, '/') + 1 : NULL;
}

static const json_t *resolve(const struct page *page, const char *kind, const json_t *json)
{
    return referred(json) ? json_object_get(component(page, kind), referred(json)) : json;
}

static void put_type(struct page *page, const json_t *schema)
{
    const json_t *items = json_object_get(schema, "items"), *values = json_object_get(schema, "additionalProperties");
    const json_t *choices = json_object_get(schema, "enum") ?: json_object_get(schema, "oneOf");
    if (referred(schema)) {
        put_between(page, "<a href=\"#", referred(schema), "\">");
        put_between(page, "", referred(schema), "</a>");
    } else if (json_is_string(schema)) {
        put_between(page, "<code>", json_string_value(schema), "</code>");
    } else if (items || json_is_object(values)) {
        put_text(page, items ? "list of " : "map of ");
        put_type(page, items ?: values);
    } else if (choices) {
        for (size_t i = 0; i < json_array_size(choices); i++) {
            put_text(page, i > 0 ? " | " : "");
            put_type(page, json_array_get(choices, i));
        }
    } else {
        put_text(page, json_member_text(schema, "format") ?: json_member_text(schema, "type"));
    }
}

/* A parameter, or a member of an object. */
static void put_field(struct page *page, const char *name, bool required, const json_t *schema, const char *meaning)
{
    put_between(page, "<tr><td><code>", name, required ? "</code> *<td>" : "</code><td>");
    put_type(page, schema);
    put_between(page, "<td>", meaning, "\n");
}

/* A request's body, or a reply. */
static void put_message(struct page *page, const char *label, const json_t *message)
{
    const char *type;
    const json_t *content;
    put_between(page, "<tr><td>", label, "<td>");
    json_object_foreach (json_object_get(message, "content"), type, content) {
        put_type(page, json_object_get(content, "schema"));
        put_between(page, " as <code>", type, "</code> ");
    }
    put_between(page, "<td>", json_member_text(message, "description"), "\n");
}

static void put_parameters(struct page *page, const json_t *list)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *parameter = resolve(page, "parameters", json_array_get(list, i));
        AUTO(arena) scratch = arena_new();
        put_field(page, json_member_text(parameter, "name"), json_is_true(json_object_get(parameter, "required")),
                  json_object_get(parameter, "schema"),
                  arena_printf(scratch, "In the %s. %s", json_member_text(parameter, "in"),
                               json_member_text(parameter, "description") ?: ""));
    }
}

static void put_route(struct page *page, const struct operation *operation)
{
    buf_puts(&page->html, "<code>");
    for (const char *c = operation->method; *c; c++)
        buf_printf(&page->html, "%c", toupper((unsigned char)*c));
    put_between(page, " ", operation->path, "</code>");
}

static void put_link(struct page *page, const struct operation *operation)
{
    put_between(page, "<tr><td><a href=\"#", json_member_text(operation->json, "operationId"), "\">");
    put_route(page, operation);
    put_between(page, "</a><td>", json_member_text(operation->json, "summary"), "\n");
}

static void put_operation(struct page *page, const struct operation *operation)
{
    const json_t *json = operation->json, *body = json_object_get(json, "requestBody"), *reply;
    const char *status;
    put_between(page, "<h3 id=\"", json_member_text(json, "operationId"), "\">");
    put_route(page, operation);
    put_between(page, "</h3>\n<p>", json_member_text(json, "summary"), ". ");
    put_between(page, "", json_member_text(json, "description"), "\n<table><tr><th colspan=3>Takes\n");
    put_parameters(page, operation->shared);
    put_parameters(page, json_object_get(json, "parameters"));
    if (body)
        put_message(page, "The body", body);
    buf_puts(&page->html, "<tr><th colspan=3>Gives\n");
    json_object_foreach (json_object_get(json, "responses"), status, reply)
        put_message(page, status, resolve(page, "responses", reply));
    buf_puts(&page->html, "</table>\n");
}

static void each_operation(struct page *page, void (*put)(struct page *, const struct operation *))
{
    struct operation operation;
    json_t *item;
    json_object_foreach (json_object_get(page->document, "paths"), operation.path, item) {
        operation.shared = json_object_get(item, "parameters");
        json_object_foreach (item, operation.method, operation.json)
            if (json_object_get(operation.json, "responses"))
                put(page, &operation);
    }
}

static bool is_required(const json_t *schema, const char *name)
{
    const json_t *names = json_object_get(schema, "required");
    for (size_t i = 0; i < json_array_size(names); i++)
        if (text_equal(json_string_value(json_array_get(names, i)), name))
            return true;
    return false;
}

static void put_shape(struct page *page, const char *name, const json_t *schema)
{
    const json_t *member;
    put_between(page, "<h3 id=\"", name, "\">");
    put_between(page, "", name, "</h3>\n");
    put_between(page, "<p>", json_member_text(schema, "description"), "\n<table>\n");
    json_object_foreach (json_object_get(schema, "properties"), name, member)
        put_field(page, name, is_required(schema, name), member, json_member_text(member, "description"));
    buf_puts(&page->html, "</table>\n");
}

static const char *policy_for_style(struct arena *arena)
{
    unsigned char hash[crypto_hash_sha256_BYTES];
    char text[sodium_base64_ENCODED_LEN(sizeof hash, sodium_base64_VARIANT_ORIGINAL)];
    crypto_hash_sha256(hash, (const unsigned char *)style, strlen(style));
    return arena_printf(
        arena, "default-src 'none'; style-src 'sha256-%s'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
        sodium_bin2base64(text, sizeof text, hash, sizeof hash, sodium_base64_VARIANT_ORIGINAL));
}

struct openapi_page openapi_page(struct arena *arena, const json_t *document)
{
    struct page page = { .document = document };
    const json_t *info = json_object_get(document, "info"), *schema;
    const char *name, *title = json_member_text(info, "title");
    put_between(&page, "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n<title>", title, "</title>\n");
    buf_printf(&page.html, "<meta name=viewport content=\"width=device-width\">\n<style>%s</style>\n", style);
    put_between(&page, "<h1>", title, "</h1>\n");
    put_between(&page, "<p>", json_member_text(info, "description"), "\n");
    put_between(&page, "<p>Version ", json_member_text(info, "version"),
                ". A * marks what is always there. Programs can read <a href=\"openapi.json\">openapi.json</a>.\n");
    buf_puts(&page.html, "<table>\n");
    each_operation(&page, put_link);
    buf_puts(&page.html, "</table>\n<h2>Routes</h2>\n");
    each_operation(&page, put_operation);
    buf_puts(&page.html, "<h2>Shapes</h2>\n");
    json_object_foreach ((json_t *)component(&page, "schemas"), name, schema)
        put_shape(&page, name, schema);
    AUTO_BUF html = page.html;
    return (struct openapi_page){ arena_strdup(arena, html.data), policy_for_style(arena) };
}
