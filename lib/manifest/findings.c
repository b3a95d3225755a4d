#include "manifest/findings.h"

#include <stdlib.h>
#include <string.h>

#include "base/buf.h"
#include "base/text.h"

static bool comes_before(const struct finding *a, const struct finding *b)
{
    return a->line > 0 && (b->line == 0 || a->line < b->line);
}

static void add(struct findings *findings, struct finding finding)
{
    if (findings->count_of[finding.severity] == FINDINGS_MAX)
        return;
    findings->count_of[finding.severity]++;
    struct finding *place = ARENA_PUSH(findings->arena, findings->items, findings->count);
    for (; place > findings->items && comes_before(&finding, place - 1); place--)
        *place = place[-1];
    *place = finding;
}

/* The rest of `text` if it starts with the place of `node`, or else NULL. */
static const char *after_place(const struct yml *node, const char *text)
{
    AUTO(arena) scratch = arena_new();
    const char *place = yml_remark(scratch, node, "%s", "");
    return text_starts_with(text, place) ? text + strlen(place) : NULL;
}

static void add_at(struct findings *findings, enum severity severity, const struct yml *node, const char *text)
{
    struct arena *arena = findings->arena;
    const char *message = text_printable(arena, after_place(node, text) ?: text);
    add(findings, (struct finding){ severity, node, node->line, yml_path(arena, node), message,
                                    yml_remark(arena, node, "%s", message) });
}

void findings_refuse(struct findings *findings, const struct yml *node, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    add_at(findings, FINDING_ERROR, node, arena_vprintf(findings->arena, format, args));
    va_end(args);
}

void findings_warn(struct findings *findings, const struct yml *node, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    add_at(findings, FINDING_WARNING, node, arena_vprintf(findings->arena, format, args));
    va_end(args);
}

bool findings_check(struct findings *findings, const struct yml *node, struct err *err)
{
    AUTO(err) owned = err;
    if (!owned)
        return true;
    const struct yml *blamed = node;
    for (size_t i = 0; i < node->count; i++)
        if (after_place(node->items[i], owned->message))
            blamed = node->items[i];
    add_at(findings, FINDING_ERROR, blamed, owned->message);
    return false;
}

bool findings_check_syntax(struct findings *findings, const char *file, struct err *err)
{
    AUTO(err) owned = err;
    if (!owned)
        return true;
    char *rest;
    int line = (int)strtol(owned->message + strlen(file) + strlen(":"), &rest, 10);
    add(findings, (struct finding){ .line = line,
                                    .field = "",
                                    .message = text_printable(findings->arena, rest + strspn(rest, ": ")),
                                    .text = text_printable(findings->arena, owned->message) });
    return false;
}

bool findings_check_other(struct findings *findings, const char *field, struct err *err)
{
    AUTO(err) owned = err;
    if (!owned)
        return true;
    const char *message = text_printable(findings->arena, owned->message);
    add(findings, (struct finding){ .field = field, .message = message, .text = message });
    return false;
}

bool findings_sound(const struct findings *findings, const struct yml *node)
{
    for (const struct finding *finding = findings->items; finding < findings->items + findings->count; finding++)
        for (const struct yml *blamed = finding->node; blamed; blamed = blamed->parent)
            if (blamed == node && finding->severity == FINDING_ERROR)
                return false;
    return !node || findings->count_of[FINDING_ERROR] < FINDINGS_MAX; /* else its error may have been dropped */
}

char *findings_text(const struct findings *findings, enum severity severity)
{
    AUTO_BUF lines = { 0 };
    for (size_t i = 0; i < findings->count; i++)
        if (findings->items[i].severity == severity)
            buf_printf(&lines, "%s%s", lines.length > 0 ? "\n" : "", findings->items[i].text);
    return arena_strdup(findings->arena, buf_text(&lines));
}
