/* Each allocation is a malloc of its own on a list, so that AddressSanitizer sees an overrun of any of them. */
#include "base/arena.h"

#include <stdlib.h>
#include <string.h>

#include "base/buf.h"

struct block {
    struct block *next;
    max_align_t data[];
};

struct arena {
    struct block *blocks;
    size_t room; /* that is left of `spare`, which is handed out from its end */
    max_align_t spare[];
};

struct arena *arena_new(void)
{
    return memory_new(sizeof(struct arena));
}

struct arena *arena_with_room(size_t bytes)
{
#ifdef __SANITIZE_ADDRESS__
    bytes = 0;
#endif
    struct arena *arena = memory_new(sizeof *arena + bytes);
    arena->room = bytes - bytes % _Alignof(max_align_t);
    return arena;
}

void arena_free(struct arena *arena)
{
    for (struct block *block = arena->blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    free(arena);
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || __builtin_add_overflow(bytes, sizeof(struct block), &bytes))
        abort();
    if (count * size < arena->room) {
        arena->room -= roundup(count * size, _Alignof(max_align_t));
        return (char *)arena->spare + arena->room;
    }
    struct block *block = memory_new(bytes);
    block->next = arena->blocks;
    arena->blocks = block;
    return block->data;
}

void *arena_grow(struct arena *arena, void *items, size_t count, size_t size)
{
    bool full = (count & (count - 1)) == 0; /* capacities are the powers of two */
    if (items && !full)
        return items;
    void *larger = arena_alloc(arena, MAX(2 * count, 1), size);
    return items ? memcpy(larger, items, count * size) : larger;
}

char *arena_copy(struct arena *arena, const void *bytes, size_t length)
{
    char *copy = arena_alloc(arena, length + 1, 1);
    return length > 0 ? memcpy(copy, bytes, length) : copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
    return text ? arena_copy(arena, text, strlen(text)) : NULL;
}

char *arena_vprintf(struct arena *arena, const char *format, va_list args)
{
    AUTO_BUF text = { 0 };
    buf_vprintf(&text, format, args);
    return arena_copy(arena, text.data, text.length);
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = arena_vprintf(arena, format, args);
    va_end(args);
    return text;
}
