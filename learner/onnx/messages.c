#include "onnx/messages.h"

#include <inttypes.h>

/* The version of the format that came with EXPORT_OPSET, which need not be the newest that onnx.proto knows. */
enum { IR_VERSION = 8 };

/* NEW(arena, Onnx__NodeProto, node_proto) */
#define NEW(arena, type, word) \
    ({ \
        __auto_type message_ = ARENA_NEW(arena, type, 1); \
        onnx__##word##__init(message_); \
        message_; \
    })
#define APPEND(arena, message, field) *ARENA_PUSH(arena, (message)->field, (message)->n_##field)
#define SET(message, field, value) ((message)->has_##field = true, (message)->field = (value))

static Onnx__StringStringEntryProto *new_entry(struct arena *arena, const char *key, const char *value)
{
    Onnx__StringStringEntryProto *entry = NEW(arena, Onnx__StringStringEntryProto, string_string_entry_proto);
    entry->key = (char *)key;
    entry->value = (char *)value;
    return entry;
}

Onnx__ModelProto *messages_model(struct arena *arena, const struct onnx_model *model)
{
    Onnx__OperatorSetIdProto *opset = NEW(arena, Onnx__OperatorSetIdProto, operator_set_id_proto);
    opset->domain = "";
    SET(opset, version, EXPORT_OPSET);
    Onnx__ModelProto *message = NEW(arena, Onnx__ModelProto, model_proto);
    SET(message, ir_version, IR_VERSION);
    message->producer_name = "ffdl-learner";
    message->producer_version = FFDL_VERSION;
    APPEND(arena, message, opset_import) = opset;
    if (model->metadata)
        APPEND(arena, message, metadata_props) = new_entry(arena, ONNX_METADATA_KEY, model->metadata);
    return message;
}

static Onnx__TensorShapeProto *new_batch_shape(struct arena *arena, const struct value *batch)
{
    const struct shape *ours = &batch->tensor.shape;
    Onnx__TensorShapeProto *shape = NEW(arena, Onnx__TensorShapeProto, tensor_shape_proto);
    for (int axis = 0; axis < ours->rank; axis++) {
        Onnx__TensorShapeProto__Dimension *dim =
            NEW(arena, Onnx__TensorShapeProto__Dimension, tensor_shape_proto__dimension);
        APPEND(arena, shape, dim) = dim;
        if (axis == 0) {
            dim->value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_PARAM;
            dim->dim_param = "batch";
        } else {
            dim->value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE;
            dim->dim_value = ours->dims[export_axis(export_usual(batch), ours->rank, axis)];
        }
    }
    return shape;
}

static Onnx__ValueInfoProto *new_batch(struct arena *arena, const char *name, const struct value *batch)
{
    Onnx__TypeProto__Tensor *tensor = NEW(arena, Onnx__TypeProto__Tensor, type_proto__tensor);
    SET(tensor, elem_type,
        batch->tensor.type == DTYPE_F32 ? ONNX__TENSOR_PROTO__DATA_TYPE__FLOAT : ONNX__TENSOR_PROTO__DATA_TYPE__INT64);
    tensor->shape = new_batch_shape(arena, batch);
    Onnx__ValueInfoProto *info = NEW(arena, Onnx__ValueInfoProto, value_info_proto);
    info->name = (char *)name;
    info->type = NEW(arena, Onnx__TypeProto, type_proto);
    info->type->value_case = ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE;
    info->type->tensor_type = tensor;
    return info;
}

static Onnx__AttributeProto *new_attribute(struct arena *arena, struct export_literal *literal)
{
    Onnx__AttributeProto *attribute = NEW(arena, Onnx__AttributeProto, attribute_proto);
    attribute->name = (char *)literal->name;
    switch (literal->kind) {
    case EXPORT_FLOAT:
        SET(attribute, type, ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__FLOAT);
        SET(attribute, f, literal->real);
        break;
    case EXPORT_INT:
        SET(attribute, type, ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INT);
        SET(attribute, i, literal->ints.dims[0]);
        break;
    case EXPORT_INTS:
        SET(attribute, type, ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INTS);
        attribute->n_ints = literal->ints.rank;
        attribute->ints = literal->ints.dims;
        break;
    }
    return attribute;
}

static Onnx__NodeProto *new_node(struct arena *arena, const struct export_node *from)
{
    Onnx__NodeProto *node = NEW(arena, Onnx__NodeProto, node_proto);
    node->name = (char *)from->output;
    node->op_type = (char *)from->type;
    node->n_input = from->n_inputs;
    node->input = (char **)from->inputs;
    APPEND(arena, node, output) = (char *)from->output;
    for (size_t i = 0; i < from->n_attributes; i++)
        APPEND(arena, node, attribute) = new_attribute(arena, &from->attributes[i]);
    return node;
}

static Onnx__TensorProto *new_tensor(struct arena *arena, const char *name, bool floats)
{
    Onnx__TensorProto *tensor = NEW(arena, Onnx__TensorProto, tensor_proto);
    tensor->name = (char *)name;
    SET(tensor, data_type, floats ? ONNX__TENSOR_PROTO__DATA_TYPE__FLOAT : ONNX__TENSOR_PROTO__DATA_TYPE__INT64);
    return tensor;
}

static Onnx__TensorProto *new_constant(struct arena *arena, const struct export_literal *literal)
{
    Onnx__TensorProto *tensor = new_tensor(arena, literal->name, literal->kind == EXPORT_FLOAT);
    if (literal->kind == EXPORT_FLOAT)
        APPEND(arena, tensor, float_data) = literal->real;
    if (literal->kind == EXPORT_INTS)
        APPEND(arena, tensor, dims) = literal->ints.rank;
    for (int i = 0; i < literal->ints.rank; i++)
        APPEND(arena, tensor, int64_data) = literal->ints.dims[i];
    return tensor;
}

Onnx__GraphProto *messages_graph(const struct exported *exported, const struct onnx_model *model)
{
    struct arena *arena = exported->arena;
    Onnx__GraphProto *graph = NEW(arena, Onnx__GraphProto, graph_proto);
    graph->name = "model";
    for (size_t i = 0; i < model->n_inputs; i++)
        APPEND(arena, graph, input) = new_batch(arena, model->inputs[i].name, model->inputs[i].value);
    APPEND(arena, graph, output) = new_batch(arena, exported->output, model->output);
    for (size_t i = 0; i < exported->n_nodes; i++)
        APPEND(arena, graph, node) = new_node(arena, &exported->nodes[i]);
    for (size_t i = 0; i < exported->n_constants; i++)
        APPEND(arena, graph, initializer) = new_constant(arena, &exported->constants[i]);
    return graph;
}

Onnx__TensorProto *messages_saved(struct arena *arena, const struct value *value)
{
    Onnx__TensorProto *tensor = new_tensor(arena, value->name, true);
    for (int i = 0; i < value->saved.shape.rank; i++)
        APPEND(arena, tensor, dims) = value->saved.shape.dims[i];
    return tensor;
}

Onnx__TensorProto *messages_external(struct arena *arena, const struct value *value, const char *name, int64_t offset)
{
    Onnx__TensorProto *tensor = messages_saved(arena, value);
    SET(tensor, data_location, ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL);
    APPEND(arena, tensor, external_data) = new_entry(arena, "location", name);
    APPEND(arena, tensor, external_data) = new_entry(arena, "offset", arena_printf(arena, "%" PRId64, offset));
    APPEND(arena, tensor, external_data) =
        new_entry(arena, "length", arena_printf(arena, "%zu", tensor_bytes(&value->tensor)));
    return tensor;
}
