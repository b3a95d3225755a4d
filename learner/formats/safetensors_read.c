#include "formats/safetensors.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"
#include "formats/blocks.h"

#define REFUSE(...) err_new(ERR_INVALID, __VA_ARGS__)

/* 0 for a type that is never read, whose size then does not matter. */
static int64_t type_bytes(const char *type)
{
    static const struct {
        const char *name;
        int bytes;
    } types[] = { { "U8", 1 }, { "F16", 2 }, { "BF16", 2 }, { "F32", 4 }, { "I32", 4 }, { "F64", 8 }, { "I64", 8 } };
    for (size_t i = 0; i < COUNT(types); i++)
        if (text_equal(type, types[i].name))
            return types[i].bytes;
    return 0;
}

static bool read_sizes(const json_t *list, int64_t *sizes)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        sizes[i] = json_integer_value(json_array_get(list, i));
        if (!json_is_integer(json_array_get(list, i)) || sizes[i] < 0)
            return false;
    }
    return json_is_array(list);
}

static bool size_fits_shape(const struct safetensors_entry *entry)
{
    int64_t bytes = type_bytes(entry->type);
    for (int i = 0; i < entry->shape.rank; i++)
        if (__builtin_mul_overflow(bytes, entry->shape.dims[i], &bytes))
            return false;
    return bytes == entry->bytes || type_bytes(entry->type) == 0;
}

/* Leaves the offset relative to the start of the data. */
static struct err *read_entry(struct arena *arena, const json_t *json, struct safetensors_entry *entry)
{
    const json_t *dims = json_object_get(json, "shape"), *offsets = json_object_get(json, "data_offsets");
    const char *type = json_member_text(json, "dtype");
    int64_t range[2] = { 0 };
    if (json_array_size(dims) > SHAPE_RANK_MAX)
        return REFUSE("has more than the limit of %d axes", SHAPE_RANK_MAX);
    if (!type || !read_sizes(dims, entry->shape.dims) || json_array_size(offsets) != COUNT(range) ||
        !read_sizes(offsets, range) || range[1] < range[0])
        return REFUSE("has no valid dtype, shape and data_offsets");
    entry->type = text_printable(arena, type);
    entry->shape.rank = (int)json_array_size(dims);
    entry->offset = range[0];
    entry->bytes = range[1] - range[0];
    return size_fits_shape(entry) ? NULL : REFUSE("has a size that does not fit its shape");
}

static int by_place(const void *first, const void *second)
{
    const struct safetensors_entry *a = first, *b = second;
    return a->offset != b->offset ? (a->offset > b->offset) - (a->offset < b->offset)
                                  : (a->bytes > b->bytes) - (a->bytes < b->bytes);
}

static struct err *place_entries(struct safetensors *file, int64_t data_start)
{
    qsort(file->entries, file->n_entries, sizeof *file->entries, by_place);
    int64_t end = data_start;
    for (size_t i = 0; i < file->n_entries; i++) {
        struct safetensors_entry *entry = &file->entries[i];
        if (entry->offset != end - data_start)
            return REFUSE("the tensor '%.80s' overlaps another, or follows a gap", entry->name);
        if (entry->bytes > file->bytes - end)
            return REFUSE("the file is cut off in the tensor '%.80s'", entry->name);
        entry->offset = end;
        end += entry->bytes;
    }
    return end == file->bytes ? NULL : REFUSE("%" PRId64 " stray bytes follow its tensors", file->bytes - end);
}

static struct err *read_entries(struct safetensors *file)
{
    const char *name;
    const json_t *json;
    file->entries = ARENA_NEW(file->arena, struct safetensors_entry, json_object_size(file->header));
    json_object_foreach (file->header, name, json) {
        if (text_equal(name, "__metadata__"))
            continue;
        struct safetensors_entry *entry = &file->entries[file->n_entries++];
        entry->name = text_printable(file->arena, name);
        TRY(err_wrap(read_entry(file->arena, json, entry), "the tensor '%.80s'", entry->name));
    }
    return NULL;
}

static struct err *read_header(struct safetensors *file)
{
    char start[sizeof(uint64_t) + 1];
    uint64_t bytes;
    TRY(blocks_read_into(file->fd, 0, sizeof start, start));
    memcpy(&bytes, start, sizeof bytes);
    if (start[sizeof bytes] != '{')
        return REFUSE("not a safetensors file");
    if (bytes > SAFETENSORS_HEADER_MAX)
        return REFUSE("its header is over the limit of %d bytes", SAFETENSORS_HEADER_MAX);
    AUTO_FREE char *text = memory_new(bytes + 1);
    TRY(blocks_read_into(file->fd, sizeof bytes, bytes, text));
    file->header = json_loadb(text, bytes, JSON_REJECT_DUPLICATES, NULL);
    if (!file->header)
        return REFUSE("its header is not valid JSON, or names a tensor twice");
    TRY(read_entries(file));
    return place_entries(file, (int64_t)(sizeof bytes + bytes));
}

struct err *safetensors_open(const char *path, struct safetensors **out)
{
    struct arena *arena = arena_new();
    AUTO(safetensors) file = ARENA_NEW(arena, struct safetensors, 1);
    file->arena = arena;
    file->path = arena_strdup(arena, path);
    file->fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC); /* a pipe must not hold us up */
    struct stat status;
    if (file->fd < 0 || fstat(file->fd, &status) != 0)
        return err_errno("cannot open %s", path);
    if (!S_ISREG(status.st_mode))
        return REFUSE("%s: not an ordinary file", path);
    file->bytes = status.st_size;
    TRY(err_wrap(read_header(file), "%s", path));
    *out = TAKE(file);
    return NULL;
}

void safetensors_free(struct safetensors *file)
{
    json_decref(file->header);
    fd_cleanup(&file->fd);
    arena_free(file->arena);
}

const struct safetensors_entry *safetensors_find(const struct safetensors *file, const char *name)
{
    for (size_t i = 0; i < file->n_entries; i++)
        if (text_equal(file->entries[i].name, name))
            return &file->entries[i];
    return NULL;
}

const char *safetensors_metadata(const struct safetensors *file, const char *key)
{
    return json_member_text(json_object_get(file->header, "__metadata__"), key);
}
