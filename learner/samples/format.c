#include "samples/format.h"

#include <ctype.h>
#include <string.h>

enum { NAME_BYTES_MAX = 64 };

struct reader *reader_new(const struct reader_ops *ops, size_t bytes)
{
    struct arena *arena = arena_new();
    struct reader *reader = arena_alloc(arena, 1, bytes);
    *reader = (struct reader){ .ops = ops, .arena = arena, .spare_memory = INT64_MAX };
    return reader;
}

void reader_free(struct reader *reader)
{
    if (reader->ops->close)
        reader->ops->close(reader);
    arena_free(reader->arena);
}

struct err *format_check_input_name(const struct yml *node)
{
    size_t length = 0;
    while (isalnum((unsigned char)node->key[length]) || node->key[length] == '_')
        length++;
    if (length == 0 || length > NAME_BYTES_MAX || node->key[length] || strcmp(node->key, "labels") == 0)
        return yml_refuse(node, "name an input with 1 to %d letters, digits and '_', other than 'labels'",
                          NAME_BYTES_MAX);
    return NULL;
}
