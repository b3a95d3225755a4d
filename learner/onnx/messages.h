/* An exported graph as the messages of onnx.proto. Each lives in the arena, and borrows its names. */
#pragma once

#include <onnx.pb-c.h>

#include "onnx/onnx.h"

/* With no graph. */
Onnx__ModelProto *messages_model(struct arena *arena, const struct onnx_model *model);
/* With none of the saved values. */
Onnx__GraphProto *messages_graph(const struct exported *exported, const struct onnx_model *model);
/* With no data. */
Onnx__TensorProto *messages_saved(struct arena *arena, const struct value *value);
/* With its data at `offset` in the file `name`. */
Onnx__TensorProto *messages_external(struct arena *arena, const struct value *value, const char *name, int64_t offset);
