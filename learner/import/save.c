/* Writes a file's own messages again, so that a model leaves with the operators and names that it came with. */
#include <isa-l/crc.h>
#include <string.h>

#include "base/text.h"
#include "formats/weights.h"
#include "import/term.h"
#include "onnx/onnx.h"

#define COPY(arena, message) ((__typeof__(message))arena_copy(arena, message, sizeof *(message)))
#define APPEND(arena, message, field) *ARENA_PUSH(arena, (message)->field, (message)->n_##field)

/* The library hands over a message in many small pieces. */
struct sink {
    ProtobufCBuffer buffer;
    struct draft *draft; /* NULL if it only sums */
    struct err *failure;
    uint32_t checksum;
    size_t held;
    uint8_t bytes[1 << 16];
};

static void pass_on(struct sink *sink, const uint8_t *bytes, size_t count)
{
    if (!sink->draft)
        sink->checksum = crc32_gzip_refl(sink->checksum, bytes, count);
    else if (!sink->failure && count > 0)
        sink->failure = draft_write(sink->draft, bytes, count);
}

static void append(ProtobufCBuffer *buffer, size_t count, const uint8_t *bytes)
{
    struct sink *sink = (struct sink *)buffer;
    if (sink->held + count > sizeof sink->bytes) {
        pass_on(sink, sink->bytes, sink->held);
        sink->held = 0;
    }
    if (count > sizeof sink->bytes) {
        pass_on(sink, bytes, count);
    } else if (count > 0) {
        memcpy(sink->bytes + sink->held, bytes, count);
        sink->held += count;
    }
}

static size_t pour(const Onnx__ModelProto *model, struct sink *sink)
{
    sink->buffer.append = append;
    size_t bytes = protobuf_c_message_pack_to_buffer(&model->base, &sink->buffer);
    pass_on(sink, sink->bytes, sink->held);
    return bytes;
}

void file_measure(struct imported *file)
{
    AUTO_FREE struct sink *sink = memory_new(sizeof *sink);
    int64_t packed = (int64_t)pour(file->model, sink);
    file->bytes = MAX(file->bytes, packed);
    file->checksum = sink->checksum;
}

static struct err *write_model(const Onnx__ModelProto *model, const char *path)
{
    AUTO_FREE struct sink *sink = memory_new(sizeof *sink);
    AUTO(draft) draft = NULL;
    TRY(draft_open(path, &draft));
    sink->draft = draft;
    pour(model, sink);
    return sink->failure ?: draft_commit(draft);
}

struct err *imported_copy(const struct imported *file, const char *path)
{
    return write_model(file->model, path);
}

static Onnx__NodeProto *for_inference(struct arena *arena, Onnx__NodeProto *from)
{
    Onnx__NodeProto *node = COPY(arena, from);
    if (proto_is(node, "Dropout")) {
        node->op_type = "Identity";
        node->n_input = node->n_output = 1;
        node->n_attribute = 0;
    } else if (proto_is(node, "BatchNormalization")) {
        node->n_output = 1;
        node->attribute = NULL;
        node->n_attribute = 0;
        for (size_t i = 0; i < from->n_attribute; i++)
            if (!text_equal(from->attribute[i]->name, "training_mode"))
                APPEND(arena, node, attribute) = from->attribute[i];
    }
    return node;
}

/* Fills `read` with the names that they read. A constant that only dropout did is left out, or runtimes would warn. */
static void add_nodes(const struct imported *file, Onnx__GraphProto *net, struct index *read)
{
    Onnx__NodeProto **nodes = ARENA_NEW(read->arena, Onnx__NodeProto *, file->n_steps);
    for (size_t n = 0; n < file->n_steps; n++) {
        nodes[n] = for_inference(read->arena, file->steps[n].node);
        for (size_t i = 0; i < nodes[n]->n_input; i++)
            index_put(read, nodes[n]->input[i], nodes[n]);
    }
    for (size_t n = 0; n < file->n_steps; n++)
        if (!proto_is(nodes[n], "Constant") || index_get(read, nodes[n]->output[0]))
            APPEND(read->arena, net, node) = nodes[n];
}

/* A new head gives another number of outputs. */
static Onnx__ValueInfoProto *with_open_sizes(struct arena *arena, Onnx__ValueInfoProto *from)
{
    static const Onnx__TensorShapeProto__Dimension open = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__INIT;
    if (!from->type || from->type->value_case != ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE || !from->type->tensor_type->shape)
        return from;
    Onnx__ValueInfoProto *output = COPY(arena, from);
    output->type = COPY(arena, output->type);
    Onnx__TypeProto__Tensor *type = output->type->tensor_type = COPY(arena, output->type->tensor_type);
    Onnx__TensorShapeProto *before = type->shape, *shape = type->shape = COPY(arena, before);
    shape->dim = ARENA_NEW(arena, Onnx__TensorShapeProto__Dimension *, shape->n_dim);
    for (size_t axis = 0; axis < shape->n_dim; axis++)
        shape->dim[axis] = axis == 0 ? before->dim[0] : (Onnx__TensorShapeProto__Dimension *)&open;
    return output;
}

/* Sets `resized` if it has another shape than the file's. */
static struct err *take_weights(struct arena *arena, const struct program *program, const struct value *value,
                                Onnx__TensorProto *tensor, bool *resized)
{
    size_t bytes = tensor_bytes(&value->tensor);
    *resized |= bytes != tensor->raw_data.len;
    tensor->dims = (int64_t *)value->saved.shape.dims;
    tensor->raw_data = (ProtobufCBinaryData){ bytes, arena_alloc(arena, bytes, 1) };
    return weights_fetch_value(program, value, (float *)tensor->raw_data.data);
}

static void set_schema(struct arena *arena, Onnx__ModelProto *model, const char *schema)
{
    Onnx__StringStringEntryProto *const *before = model->metadata_props,
                                        *own = ARENA_NEW(arena, Onnx__StringStringEntryProto, 1);
    size_t count = model->n_metadata_props;
    onnx__string_string_entry_proto__init(own);
    own->key = ONNX_METADATA_KEY;
    own->value = (char *)schema;
    model->metadata_props = NULL;
    model->n_metadata_props = 0;
    APPEND(arena, model, metadata_props) = own;
    for (size_t i = 0; i < count; i++)
        if (!text_equal(before[i]->key, own->key))
            APPEND(arena, model, metadata_props) = before[i];
}

struct err *imported_save(const struct imported *file, const struct graph *graph, const struct program *program,
                          const char *schema, const char *path)
{
    AUTO(arena) arena = arena_new();
    struct index values = { .arena = arena };
    for (size_t i = 0; i < graph->n_values; i++)
        if (value_is_saved(graph->values[i]))
            index_put(&values, graph->values[i]->name, graph->values[i]);
    Onnx__ModelProto *model = COPY(arena, file->model);
    Onnx__GraphProto *net = model->graph = COPY(arena, model->graph);
    net->node = NULL;
    net->initializer = NULL;
    net->n_node = net->n_initializer = net->n_value_info = 0;
    struct index read = { .arena = arena };
    add_nodes(file, net, &read);

    bool resized = false;
    for (const struct edge *edge = file->edges; edge < file->edges + file->n_edges; edge++) {
        if (!edge->stored || !index_get(&read, edge->name))
            continue;
        const struct value *value = edge->varies ? index_get(&values, weight_name(arena, edge)) : NULL;
        Onnx__TensorProto *tensor = APPEND(arena, net, initializer) = COPY(arena, edge->stored);
        TRY(value ? take_weights(arena, program, value, tensor, &resized) : NULL);
    }
    Onnx__ValueInfoProto *output = resized ? with_open_sizes(arena, net->output[0]) : net->output[0];
    net->output = &output;
    net->n_output = 1;
    set_schema(arena, model, schema);
    return write_model(model, path);
}
