#include "samples/samples.h"

enum { ROWS_AT_ONCE = 2048 };

static int32_t row_of(const struct samples *samples, int64_t index)
{
    return (int32_t)split_row(&samples->split, samples->reader->rows, samples->part, index);
}

struct err *samples_read(const struct samples *samples, int64_t first, int64_t count, void *const *to)
{
    for (int64_t done = 0; done < count; done += ROWS_AT_ONCE) {
        int32_t rows[ROWS_AT_ONCE];
        void *rest[SCHEMA_FIELDS_MAX];
        int64_t n_rows = MIN(count - done, ROWS_AT_ONCE);
        for (int64_t i = 0; i < n_rows; i++)
            rows[i] = row_of(samples, first + done + i);
        samples_point(samples, to, done, rest);
        TRY(samples->reader->ops->read(samples->reader, rows, n_rows, rest));
    }
    return NULL;
}

const char *samples_file(const struct samples *samples, int64_t index)
{
    const struct reader *reader = samples->reader;
    return reader->ops->file ? reader->ops->file(reader, row_of(samples, index)) : NULL;
}

int64_t samples_bytes(const struct samples *samples)
{
    int64_t bytes = 0;
    for (size_t i = 0; i < samples->n_fields; i++)
        bytes += field_bytes(&samples->schema->fields[i]);
    return bytes;
}

void **samples_new_buffers(struct arena *arena, const struct samples *samples, int64_t count)
{
    void **buffers = ARENA_NEW(arena, void *, samples->n_fields);
    for (size_t i = 0; i < samples->n_fields; i++)
        buffers[i] = arena_alloc(arena, count, field_bytes(&samples->schema->fields[i]));
    return buffers;
}

void samples_point(const struct samples *samples, void *const *buffers, int64_t index, void **to)
{
    for (size_t i = 0; i < samples->n_fields; i++)
        to[i] = (char *)buffers[i] + index * field_bytes(&samples->schema->fields[i]);
}
