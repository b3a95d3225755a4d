/* What PyTorch's exporters tell of the module that a file came from. The dynamo exporter lists its tensors, and notes
 * on each node the call that it stands for. The TorchScript exporter only names each node after its submodule. */
#pragma once

#include "import/index.h"
#include "import/proto.h"

struct module_tensor {
    const char *name;
    bool parameter, saved; /* the second if its state_dict() has it */
};

struct module {
    struct arena *arena;
    bool torchscript, listed; /* by which exporter, if either */
    struct module_tensor **tensors;
    size_t n_tensors;
    struct index by_name, by_placeholder;
};

struct module module_read(struct arena *arena, const Onnx__ModelProto *model);
/* The tensor of the list that this input of a node stood for before the file was optimised, or NULL. `turned` is set if
 * the node wants it transposed. */
const struct module_tensor *module_operand(const struct module *module, const Onnx__NodeProto *node, size_t input,
                                           bool *turned);
/* The submodule that a node is of, such as "blocks.0.norm"; or NULL. */
const char *module_of_node(const struct module *module, const Onnx__NodeProto *node);
/* Whether the node is of a submodule of this class, such as "Dropout", as far as is told. */
bool module_has_class(const struct module *module, const Onnx__NodeProto *node, const char *class);
/* Whether an initializer's name is one that the exporter made up. */
bool module_lacks_name(const struct module *module, const char *name);
