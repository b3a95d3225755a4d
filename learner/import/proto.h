/* A file as the messages of onnx.proto, and the reading of their parts. */
#pragma once

#include "import/literal.h"

enum {
    PROTO_OPSET_MIN = 9,
    PROTO_OPSET_MAX = 25,
    PROTO_NODES_MAX = 20000, /* and as many initializers */
    PROTO_OPERANDS_MAX = 1024,
    PROTO_NAME_MAX = 1024,
};

/* Gives a model in `arena` that has a graph, a known opset, and every initializer and constant settled. All names of
 * tensors and operators are there, and printable. */
MUST_USE struct err *proto_read(struct arena *arena, const char *path, Onnx__ModelProto **model);
/* Of the standard operators; 0 if it names none. */
int64_t proto_opset(const Onnx__ModelProto *model);

/* Whether it is that standard operator. */
bool proto_is(const Onnx__NodeProto *node, const char *type);
/* NULL if the node has none. */
Onnx__AttributeProto *proto_attribute(const Onnx__NodeProto *node, const char *name);
int64_t proto_int(const Onnx__NodeProto *node, const char *name, int64_t fallback);
float proto_float(const Onnx__NodeProto *node, const char *name, float fallback);
bool proto_says(const Onnx__NodeProto *node, const char *name, const char *word);
/* Of an axis; 0 if it is dynamic. */
int64_t proto_size(const Onnx__TensorShapeProto__Dimension *axis);

/* The value of a key in the `metadata_props` of a graph or a node, which are newer than our onnx.proto; or NULL. */
const char *proto_note(struct arena *arena, const ProtobufCMessage *message, const char *key);
