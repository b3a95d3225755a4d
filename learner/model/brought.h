/* The key `onnx` of a model file, which brings a model in place of `layers`. */
#pragma once

#include "model/model.h"

/* Opens the file too, which is looked for beside the model file. */
MUST_USE struct err *brought_read(struct arena *arena, const struct yml *node, struct brought *brought);
/* As model_build_layers(). */
MUST_USE struct err *brought_build(const struct model *model, struct graph *graph, const struct model_batch *batch,
                                   struct value **y);
