/* The small vocabulary that every file shares: attributes, scope-bound cleanup, and allocation that cannot fail. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/param.h> /* MIN, MAX */

#define MUST_USE __attribute__((warn_unused_result))
#define PRINTF(format_index, first_index) __attribute__((format(printf, format_index, first_index)))
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL }) /* a list that ends with NULL */

#define KIB ((int64_t)1 << 10)
#define MIB ((int64_t)1 << 20)
#define GIB ((int64_t)1 << 30)

/* `AUTO(arena) a = arena_new();` calls arena_free(a) when `a` leaves its scope, unless it is NULL by then. */
#define AUTO(type) __attribute__((cleanup(type##_cleanup))) struct type *
#define AUTO_FD __attribute__((cleanup(fd_cleanup))) int
#define AUTO_FREE __attribute__((cleanup(memory_cleanup)))

/* Makes AUTO(type) work for a type that has type_free(). */
#define DEFINE_AUTO(type) \
    static inline void type##_cleanup(struct type **handle) \
    { \
        if (*handle) \
            type##_free(*handle); \
    }

/* Moves a pointer out of its AUTO variable, so that it outlives the scope. */
#define TAKE(pointer) \
    ({ \
        __typeof__(pointer) taken_ = (pointer); \
        (pointer) = NULL; \
        taken_; \
    })

/* The same for an AUTO_FD. */
int fd_take(int *fd);
/* Closes *fd unless it is negative, sets it to -1, and keeps errno. */
void fd_cleanup(int *fd);
void memory_cleanup(void *pointer_to_pointer);

/* These abort when memory runs out. A size that comes from a user is checked against its limit first. */
__attribute__((returns_nonnull)) void *memory_new(size_t bytes); /* zeroed */
__attribute__((returns_nonnull)) void *memory_resize(void *memory, size_t bytes);
__attribute__((returns_nonnull)) char *memory_strdup(const char *text);
/* Returns what another allocator gave, unless that is NULL. */
__attribute__((returns_nonnull)) void *memory_check(void *memory);
