/* The format: a little-endian u64, that many bytes of JSON that describe the tensors, and their data with no gaps. */
#include "formats/safetensors.h"

#include <jansson.h>
#include <string.h>

#include "base/file.h"

/* Goes up when a reader of today's files would misread new ones. */
#define FORMAT_VERSION "1"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are saved as they lie in memory");

struct sizes {
    size_t total, largest;
};

static struct sizes parameter_sizes(const struct graph *graph)
{
    struct sizes sizes = { 0 };
    for (size_t i = 0; i < graph->n_values; i++)
        if (value_is_saved(graph->values[i])) {
            size_t bytes = tensor_bytes(&graph->values[i]->tensor);
            sizes.total += bytes;
            sizes.largest = MAX(sizes.largest, bytes);
        }
    return sizes;
}

size_t safetensors_memory(const struct graph *graph)
{
    struct sizes sizes = parameter_sizes(graph);
    return sizes.total + sizes.largest;
}

static json_t *describe(const struct value *parameter, size_t offset)
{
    json_t *shape = json_array();
    for (int i = 0; i < parameter->saved.shape.rank; i++)
        json_array_append_new(shape, json_integer(parameter->saved.shape.dims[i]));
    return json_pack("{s:s, s:o, s:[II]}", "dtype", "F32", "shape", shape, "data_offsets", (json_int_t)offset,
                     (json_int_t)offset + (json_int_t)tensor_bytes(&parameter->tensor));
}

/* The caller frees it. "format" is what Hugging Face's loaders look for. */
static char *new_header(const struct graph *graph)
{
    json_t *header = json_pack("{s:{s:s, s:s}}", "__metadata__", "format", "pt", "ffdl_format_version", FORMAT_VERSION);
    size_t offset = 0;
    for (size_t i = 0; i < graph->n_values; i++)
        if (value_is_saved(graph->values[i])) {
            json_object_set_new(header, graph->values[i]->name, describe(graph->values[i], offset));
            offset += tensor_bytes(&graph->values[i]->tensor);
        }
    char *text = memory_check(json_dumps(header, JSON_COMPACT));
    json_decref(header);
    return text;
}

/* Walks the saved axes from `level` inwards, and gives the end of what it wrote. */
static float *reorder(float *to, const float *from, const struct value *parameter, int level)
{
    const struct shape *shape = &parameter->tensor.shape;
    int axis = parameter->saved.axes[level];
    int64_t stride = 1;
    for (int inner = axis + 1; inner < shape->rank; inner++)
        stride *= shape->dims[inner];
    for (int64_t i = 0; i < shape->dims[axis]; i++)
        if (level + 1 < shape->rank)
            to = reorder(to, from + i * stride, parameter, level + 1);
        else
            *to++ = from[i * stride];
    return to;
}

struct err *safetensors_save(const char *path, const struct graph *graph, safetensors_source *source,
                             const void *context)
{
    AUTO_FREE char *header = new_header(graph);
    uint64_t header_bytes = round_up((int64_t)strlen(header), sizeof header_bytes); /* spaces align the data */
    struct sizes sizes = parameter_sizes(graph);
    size_t data_start = sizeof header_bytes + header_bytes;
    AUTO_FREE char *file = memory_new(data_start + sizes.total);
    AUTO_FREE float *fetched = memory_new(sizes.largest);

    char *padding = stpcpy(mempcpy(file, &header_bytes, sizeof header_bytes), header);
    memset(padding, ' ', file + data_start - padding);
    float *to = (float *)(file + data_start);
    for (size_t i = 0; i < graph->n_values; i++)
        if (value_is_saved(graph->values[i])) {
            TRY(source(context, graph->values[i], fetched));
            to = reorder(to, fetched, graph->values[i], 0);
        }
    return file_replace(path, file, data_start + sizes.total, 0644);
}
