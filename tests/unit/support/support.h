/* What every C test uses. */
#pragma once

#include <criterion/criterion.h>
#include <string.h>

#include "base/arena.h"
#include "base/err.h"

#define CHECK_OK(call) \
    do { \
        AUTO(err) err_ = (call); \
        cr_assert(!err_, "%s failed: %s", #call, err_ ? err_->message : ""); \
    } while (0)

/* The call fails with this kind, and its message holds `words`. */
#define CHECK_ERR(call, expected_kind, words) \
    do { \
        AUTO(err) err_ = (call); \
        cr_assert(err_is(err_, expected_kind) && strstr(err_->message, words), "%s: expected %s with \"%s\", got: %s", \
                  #call, #expected_kind, words, err_ ? err_->message : "success"); \
    } while (0)

/* An empty folder that is removed when the test's process ends. */
const char *test_folder(void);
/* Writes a file in test_folder(), making its folders, and gives its path. */
const char *test_file(struct arena *arena, const char *name, const void *bytes, size_t count);
/* The next of a seeded sequence. */
uint64_t test_random(uint64_t *seed);
