/* The regex of one of a regex_extractor's groups: Python's syntax, with %{NAME:capture}, run by PCRE2. */
#pragma once

#include "manifest/manifest.h"

enum { PATTERN_BYTES_MAX = 16 << 10, PATTERN_STEPS_MAX = 1000000 };

struct pattern;

/* ERR_INVALID says what is wrong with the group's regex, label, keys or $captures, and how to mend it. */
MUST_USE struct err *pattern_check(const struct metric_group *group);
/* Checks the same. */
MUST_USE struct err *pattern_compile(const struct metric_group *group, struct pattern **out);
void pattern_free(struct pattern *pattern);
DEFINE_AUTO(pattern)

enum pattern_outcome {
    PATTERN_MISS,
    PATTERN_PARTIAL, /* a miss, which more text might turn into a match */
    PATTERN_MATCH,
    PATTERN_TOO_COSTLY, /* it was given up after PATTERN_STEPS_MAX, or for the memory that it took */
};

/* Tries the pattern at the start of `text`, which must be UTF-8. */
enum pattern_outcome pattern_match(struct pattern *pattern, const char *text, size_t length);
/* After a match, while its text lasts: what a field's `value` stands for. NULL for a capture that took no part. */
const char *pattern_value(const struct pattern *pattern, struct arena *arena, const char *value);
