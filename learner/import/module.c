#include "import/module.h"

#include <string.h>

#include "base/text.h"

/* What stands between `before` and the next of the `ends`; or NULL. */
static char *word_after(struct arena *arena, const char *text, const char *before, const char *ends)
{
    const char *start = text ? strstr(text, before) : NULL;
    return start ? arena_copy(arena, start + strlen(before), strcspn(start + strlen(before), ends)) : NULL;
}

static bool is_fit_name(struct arena *arena, const char *name)
{
    return !text_empty(name) && strlen(name) <= PROTO_NAME_MAX && text_equal(text_printable(arena, name), name);
}

/* Such as "b_norm_running_var: BUFFER target='norm.running_var' persistent=True". */
static void read_tensor(struct module *module, const char *line)
{
    const char *name = word_after(module->arena, line, " target='", "'");
    bool parameter = strstr(line, ": PARAMETER "), buffer = strstr(line, ": BUFFER ");
    if (!is_fit_name(module->arena, name) || !(parameter || buffer || strstr(line, ": CONSTANT_TENSOR ")))
        return;
    struct module_tensor *tensor = ARENA_NEW(module->arena, struct module_tensor, 1);
    *tensor = (struct module_tensor){ name, parameter, parameter || (buffer && strstr(line, " persistent=True")) };
    *ARENA_PUSH(module->arena, module->tensors, module->n_tensors) = tensor;
    index_put(&module->by_name, name, tensor);
    index_put(&module->by_placeholder, word_after(module->arena, line, "", ":"), tensor);
}

struct module module_read(struct arena *arena, const Onnx__ModelProto *model)
{
    char *list =
        arena_strdup(arena, proto_note(arena, &model->graph->base, "pkg.torch.export.ExportedProgram.graph_signature"));
    struct module module = { arena, .listed = list, .by_name = { arena }, .by_placeholder = { arena } };
    module.torchscript = !list && text_equal(model->producer_name, "pytorch");
    while (list)
        read_tensor(&module, strsep(&list, "\n"));
    return module;
}

/* Of "...(args = (%x, [64], %p_norm_weight, None), kwargs = {})", with no percent sign. */
static const char *argument_of(struct arena *arena, const char *call, int place)
{
    const char *at = strstr(call, "(args = (");
    if (!at)
        return NULL;
    at += strlen("(args = (");
    for (int depth = 0; *at && place > 0 && depth >= 0; at++) {
        depth += !!strchr("([", *at) - !!strchr(")]", *at);
        place -= depth == 0 && *at == ',';
    }
    at += strspn(at, " ");
    return *at == '%' ? word_after(arena, at, "%", ",)") : NULL;
}

const struct module_tensor *module_operand(const struct module *module, const Onnx__NodeProto *node, size_t input,
                                           bool *turned)
{
    static const struct {
        const char *type, *call;
        int arguments[5]; /* for each input; -1 if it is none of them */
    } calls[] = {
        { "Add", "add.", { 0, 1, -1, -1, -1 } },
        { "Add", "linear.", { -1, 2, -1, -1, -1 } },
        { "BatchNormalization", "_native_batch_norm", { -1, 1, 2, 3, 4 } },
        { "Conv", "conv", { -1, 1, 2, -1, -1 } },
        { "Gather", "embedding.", { 0, -1, -1, -1, -1 } },
        { "Gemm", "linear.", { -1, 1, 2, -1, -1 } },
        { "LayerNormalization", "layer_norm.", { -1, 2, 3, -1, -1 } },
        { "MatMul", "linear.", { -1, 1, -1, -1, -1 } },
        { "Mul", "mul.", { 0, 1, -1, -1, -1 } },
    };
    AUTO(arena) scratch = arena_new();
    const char *note = module->listed ? proto_note(scratch, &node->base, "pkg.torch.onnx.fx_node") : NULL;
    const char *call = word_after(scratch, note, "[target=torch.ops.aten.", "\n");
    if (call && strstr(call, "alpha")) /* by which the operand may have been scaled */
        return NULL;
    *turned = input == 1 && (proto_is(node, "MatMul") || (proto_is(node, "Gemm") && !proto_int(node, "transB", 0)));
    for (size_t i = 0; call && i < COUNT(calls) && input < COUNT(calls[i].arguments); i++)
        if (proto_is(node, calls[i].type) && text_starts_with(call, calls[i].call) && calls[i].arguments[input] >= 0)
            return index_get(&module->by_placeholder, argument_of(scratch, call, calls[i].arguments[input]));
    return NULL;
}

/* From "/blocks/blocks.0/norm/Add", where a list's name stands again before each of its numbers. */
static const char *path_from_name(struct arena *arena, const char *name)
{
    char *rest = arena_strdup(arena, name + 1);
    const char *path = NULL, *before = "";
    for (const char *part = strsep(&rest, "/"); rest; before = part, part = strsep(&rest, "/")) {
        bool repeats = path && text_starts_with(part, before) && part[strlen(before)] == '.';
        path = path ? arena_printf(arena, "%s.%s", path, repeats ? part + strlen(before) + 1 : part) : part;
    }
    return path;
}

/* From "['', 'blocks', 'blocks.0.norm', 'layer_norm']". */
static const char *path_from_scopes(struct arena *arena, const char *scopes)
{
    char *rest = arena_strdup(arena, scopes);
    const char *last = NULL, *path = NULL;
    while (strsep(&rest, "'") && rest) {
        path = last;
        last = strsep(&rest, "'");
    }
    return path;
}

const char *module_of_node(const struct module *module, const Onnx__NodeProto *node)
{
    const char *path = NULL;
    if (module->listed)
        path = path_from_scopes(module->arena, proto_note(module->arena, &node->base, "pkg.torch.onnx.name_scopes"));
    else if (module->torchscript && text_starts_with(node->name ?: "", "/"))
        path = path_from_name(module->arena, node->name);
    return is_fit_name(module->arena, path) ? path : NULL;
}

bool module_has_class(const struct module *module, const Onnx__NodeProto *node, const char *class)
{
    AUTO(arena) scratch = arena_new();
    const char *classes = module->listed ? proto_note(scratch, &node->base, "pkg.torch.onnx.class_hierarchy") : NULL;
    return classes && strstr(classes, arena_printf(scratch, ".%s'", class));
}

bool module_lacks_name(const struct module *module, const char *name)
{
    if (module->listed)
        return !index_get(&module->by_name, name);
    return strchr(name, '/') || strstr(name, "::") || name[strspn(name, "0123456789")] == 0;
}
