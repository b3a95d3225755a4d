/* All that is wrong with a submission, gathered so that its author can mend everything in one go. */
#pragma once

#include "yml/yml.h"

enum severity { FINDING_ERROR, FINDING_WARNING, SEVERITY_COUNT };
enum { FINDINGS_MAX = 50 }; /* of each severity; any more are dropped */

struct finding {
    enum severity severity;
    const struct yml *node; /* NULL if it is about no value of the manifest */
    int line;               /* 0 if it is about no line either */
    const char *field, *message;
    const char *text; /* "FILE:LINE: FIELD: MESSAGE", or as much of that as there is */
};

/* `{ .arena = arena }` is an empty list. Its items are in the order of their lines, and those with none come last. */
struct findings {
    struct arena *arena;
    struct finding *items;
    size_t count, count_of[SEVERITY_COUNT];
    bool mistyped; /* a value is of the wrong kind, such as a list for a text or a word for a number */
};

void findings_refuse(struct findings *findings, const struct yml *node, const char *format, ...) PRINTF(3, 4);
void findings_warn(struct findings *findings, const struct yml *node, const char *format, ...) PRINTF(3, 4);

/* These take over `err` as an error, unless it is NULL, and return whether it was NULL. */
/* It is about `node`. It may be one of lib/yml's, which start with the place of `node` or of one of its items. */
bool findings_check(struct findings *findings, const struct yml *node, struct err *err);
/* It is yml_parse's, for the file of this name. */
bool findings_check_syntax(struct findings *findings, const char *file, struct err *err);
/* It is about something beside the manifest, such as the zip. */
bool findings_check_other(struct findings *findings, const char *field, struct err *err);

/* Whether there is no error in `node` or under it. True of NULL. */
bool findings_sound(const struct findings *findings, const struct yml *node);
/* The texts of one severity, a line each. */
char *findings_text(const struct findings *findings, enum severity severity);
