/* Memory that is freed all at once: one arena per request, tick or call. Aborts when memory runs out. */
#pragma once

#include <stdarg.h>

#include "base/base.h"

struct arena;

struct arena *arena_new(void);
/* One whose first `bytes` come with it, for a path on which a malloc for each allocation would show. */
struct arena *arena_with_room(size_t bytes);
void arena_free(struct arena *arena);
DEFINE_AUTO(arena)

/* `count` zeroed items of `size` bytes, aligned for any standard type. */
__attribute__((returns_nonnull)) void *arena_alloc(struct arena *arena, size_t count, size_t size);
#define ARENA_NEW(arena, type, count) ((type *)arena_alloc((arena), (count), sizeof(type)))

/* Appends a zeroed item to the array `items` of `count` items, and gives its address. The array must have been
 * built by this macro alone, from NULL and 0; it may move. */
#define ARENA_PUSH(arena, items, count) \
    ((items) = arena_grow((arena), (items), (count), sizeof *(items)), &(items)[(count)++])
__attribute__((returns_nonnull)) void *arena_grow(struct arena *arena, void *items, size_t count, size_t size);

/* NULL gives NULL. */
char *arena_strdup(struct arena *arena, const char *text);
/* Exactly `length` bytes, and a NUL. */
char *arena_copy(struct arena *arena, const void *bytes, size_t length);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF(2, 3);
char *arena_vprintf(struct arena *arena, const char *format, va_list args) PRINTF(2, 0);
