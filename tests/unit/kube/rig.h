/* What the tests of lib/kube and of the executor share. */
#pragma once

#include "support/support.h"

#include "kube/object.h"
#include "kube_executor/site.h"

/* JSON that is written with ' for ", and with ` for \". It is freed when the test's process ends. */
json_t *parsed(const char *format, ...) PRINTF(1, 2);
/* Of the settings with these lines of `kubernetes`, in flow style, beside its two images; and these others. */
MUST_USE struct err *read_site(struct arena *arena, const char *kubernetes, const char *others, struct site *site);
struct site given_site(struct arena *arena, const char *kubernetes);

#define CHECK_TEXT(actual, expected) \
    do { \
        const char *actual_ = (actual) ?: "(none)"; \
        cr_assert_str_eq(actual_, expected, "expected \"%s\", got \"%s\"", expected, actual_); \
    } while (0)

/* Compares with JSON as `parsed` takes it. */
#define CHECK_JSON(actual, expected) \
    do { \
        const json_t *json_ = (actual); \
        cr_assert(json_equal(json_, parsed("%s", expected)), "expected %s, got %s", expected, \
                  json_ ? json_dumps(json_, JSON_ENCODE_ANY) : "nothing"); \
    } while (0)
