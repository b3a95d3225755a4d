#include "import/literal.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"
#include "formats/blocks.h"

/* 0 for a type that is not read. */
static size_t type_bytes(int type)
{
    static const size_t bytes[] = {
        [TYPE(FLOAT)] = 4, [TYPE(DOUBLE)] = 8, [TYPE(INT64)] = 8, [TYPE(INT32)] = 4,
        [TYPE(INT8)] = 1,  [TYPE(UINT8)] = 1,  [TYPE(BOOL)] = 1,
    };
    return type >= 0 && type < (int)COUNT(bytes) ? bytes[type] : 0;
}

bool type_is_real(int type)
{
    return type == TYPE(FLOAT) || type == TYPE(DOUBLE);
}

const char *type_name(int type)
{
    const ProtobufCEnumValue *known =
        protobuf_c_enum_descriptor_get_value(&onnx__tensor_proto__data_type__descriptor, type);
    return known ? known->name : "unknown";
}

struct literal literal_of(const Onnx__TensorProto *tensor)
{
    struct literal literal = { tensor->data_type, { .rank = (int)tensor->n_dims }, tensor->raw_data.data };
    for (size_t i = 0; i < tensor->n_dims; i++)
        literal.dims.sizes[i] = tensor->dims[i];
    return literal;
}

double literal_at(const struct literal *literal, int64_t place)
{
    switch (literal->type) {
    case TYPE(FLOAT):
        return ((const float *)literal->data)[place];
    case TYPE(DOUBLE):
    case LITERAL_WHOLE:
        return ((const double *)literal->data)[place];
    case TYPE(INT64):
        return (double)((const int64_t *)literal->data)[place];
    case TYPE(INT32):
        return ((const int32_t *)literal->data)[place];
    case TYPE(INT8):
        return ((const int8_t *)literal->data)[place];
    default:
        return ((const uint8_t *)literal->data)[place];
    }
}

static const char *external_entry(const Onnx__TensorProto *tensor, const char *key)
{
    for (size_t i = 0; i < tensor->n_external_data; i++)
        if (text_equal(tensor->external_data[i]->key, key))
            return tensor->external_data[i]->value;
    return NULL;
}

/* By its name first, so that the answer does not tell which files there are elsewhere; and then with links followed. */
static struct err *open_within(const struct literal_source *source, const char *location, int *fd)
{
    const char *shown = text_printable(source->arena, location);
    bool leaves = location[0] == '/' || strstr(arena_printf(source->arena, "/%s/", location), "/../");
    AUTO_FREE char *folder = realpath(source->folder, NULL);
    AUTO_FREE char *path =
        leaves ? NULL : realpath(arena_printf(source->arena, "%s/%s", source->folder, location), NULL);
    if (!leaves && (!folder || !path))
        return err_new(ERR_INVALID, "its data should be in %.200s (%m); keep that file beside this one", shown);
    if (leaves || !text_starts_with(path, arena_printf(source->arena, "%s/", folder[1] ? folder : "")))
        return err_new(ERR_INVALID,
                       "its external data, %.200s, %s outside the model's folder; put the file itself there, "
                       "or export with external_data=False",
                       shown, leaves ? "lies" : "leads");
    struct stat status;
    *fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
    if (*fd < 0 || fstat(*fd, &status) != 0)
        return err_new(ERR_INVALID, "cannot open its external data, %.200s: %m", shown);
    return S_ISREG(status.st_mode) ? NULL
                                   : err_new(ERR_INVALID, "its external data, %.200s, is not a plain file", shown);
}

static struct err *read_external(const struct literal_source *source, Onnx__TensorProto *tensor, int64_t bytes)
{
    const char *location = external_entry(tensor, "location");
    int64_t offset, length = bytes;
    const char *written_length = external_entry(tensor, "length");
    if (text_empty(location) || !text_to_int(external_entry(tensor, "offset") ?: "0", &offset) || offset < 0 ||
        (written_length && !text_to_int(written_length, &length)) || length != bytes)
        return err_new(ERR_INVALID, "the place or length of its external data is damaged; export the model again");
    AUTO_FD fd = -1;
    struct stat status;
    TRY(open_within(source, location, &fd));
    if (fstat(fd, &status) != 0 || status.st_size - bytes < offset)
        return err_new(ERR_INVALID, "its external data, %.200s, is cut off; copy that file again",
                       text_printable(source->arena, location));
    tensor->raw_data = (ProtobufCBinaryData){ bytes, arena_alloc(source->arena, bytes, 1) };
    return blocks_read_into(fd, offset, bytes, tensor->raw_data.data);
}

/* The format also has a list for each type, in which small integers take 32 bits. */
static ProtobufCBinaryData listed_numbers(struct arena *arena, const Onnx__TensorProto *tensor)
{
    switch (tensor->data_type) {
    case TYPE(FLOAT):
        return (ProtobufCBinaryData){ tensor->n_float_data * sizeof(float), (void *)tensor->float_data };
    case TYPE(DOUBLE):
        return (ProtobufCBinaryData){ tensor->n_double_data * sizeof(double), (void *)tensor->double_data };
    case TYPE(INT64):
        return (ProtobufCBinaryData){ tensor->n_int64_data * sizeof(int64_t), (void *)tensor->int64_data };
    case TYPE(INT32):
        return (ProtobufCBinaryData){ tensor->n_int32_data * sizeof(int32_t), (void *)tensor->int32_data };
    default: {
        uint8_t *bytes = arena_alloc(arena, tensor->n_int32_data, 1);
        for (size_t i = 0; i < tensor->n_int32_data; i++)
            bytes[i] = (uint8_t)tensor->int32_data[i];
        return (ProtobufCBinaryData){ tensor->n_int32_data, bytes };
    }
    }
}

struct err *literal_settle(struct literal_source *source, Onnx__TensorProto *tensor)
{
    if (type_bytes(tensor->data_type) == 0)
        return err_new(ERR_INVALID, "its type is %s; export the model in 32-bit floats", type_name(tensor->data_type));
    if (tensor->n_dims > DIMS_RANK_MAX)
        return err_new(ERR_INVALID, "it has %zu axes, over the limit of %d", tensor->n_dims, DIMS_RANK_MAX);
    struct dims dims = literal_of(tensor).dims;
    if (!dims_are_sound(&dims))
        return err_new(ERR_INVALID, "its shape, %s, is not that of 0 to %d elements", dims_text(source->arena, &dims),
                       DIMS_COUNT_MAX);
    int64_t bytes = dims_count(&dims) * (int64_t)type_bytes(tensor->data_type);
    if (bytes > source->bytes_left)
        return err_new(ERR_INVALID, "its %s are more than the %s that are left for the model's weights",
                       text_from_bytes(source->arena, bytes), text_from_bytes(source->arena, source->bytes_left));
    source->bytes_left -= bytes;

    if (tensor->data_location == ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL)
        TRY(read_external(source, tensor, bytes));
    else if (!tensor->has_raw_data)
        tensor->raw_data = listed_numbers(source->arena, tensor);
    if ((int64_t)tensor->raw_data.len != bytes)
        return err_new(ERR_INVALID, "it has %zu bytes, but its shape, %s, needs %" PRId64 "; export the model again",
                       tensor->raw_data.len, dims_text(source->arena, &dims), bytes);
    tensor->has_raw_data = true;
    tensor->has_data_location = false;
    tensor->data_location = ONNX__TENSOR_PROTO__DATA_LOCATION__DEFAULT;
    tensor->n_float_data = tensor->n_double_data = tensor->n_int64_data = tensor->n_int32_data =
        tensor->n_external_data = 0;
    return NULL;
}
