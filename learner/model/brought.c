#include "model/brought.h"

#include <string.h>

#include "base/text.h"
#include "ops/dense.h"

enum { MODULES_MAX = 1024 };

static const char *path_beside(struct arena *arena, const char *model_file, const char *name)
{
    const char *slash = strrchr(model_file, '/');
    return name[0] == '/' || !slash ? name
                                    : arena_printf(arena, "%.*s/%s", (int)(slash - model_file), model_file, name);
}

static struct err *open_file(struct arena *arena, const struct yml *node, struct brought *brought)
{
    const char *name = "";
    TRY(yml_text(node, &name));
    const char *path = path_beside(arena, node->file, name);
    AUTO(err) err = imported_open(arena, path, &brought->file);
    if (err_is(err, ERR_NOT_FOUND))
        return yml_refuse(node, "there is no %s; write it with torch.onnx.export(), beside the model file", path);
    return TAKE(err);
}

/* One name, or a list of them. */
static struct err *read_modules(struct arena *arena, const struct yml *node, const struct imported *file,
                                const char *const **out)
{
    if (!node)
        return NULL;
    size_t count = node->kind == YML_LIST ? node->count : 1;
    if (count > MODULES_MAX)
        return yml_refuse(node, "has %zu names; list at most %d, or name the modules that hold them", count,
                          MODULES_MAX);
    const char **modules = ARENA_NEW(arena, const char *, count + 1);
    for (size_t i = 0; i < count; i++) {
        const struct yml *item = node->kind == YML_LIST ? node->items[i] : node;
        TRY(yml_text(item, &modules[i]));
        AUTO(err) unknown = imported_check_module(file, modules[i]);
        if (unknown)
            return yml_refuse(item, "%s", unknown->message);
    }
    *out = modules;
    return NULL;
}

static struct err *read_head(const struct yml *node, int64_t *units)
{
    if (!node || node->kind != YML_SCALAR || strcasecmp(node->text, "classes") != 0)
        return yml_int(node, 1, DENSE_UNITS_MAX, units);
    *units = (int64_t)SETTING_CLASSES;
    return NULL;
}

struct err *brought_read(struct arena *arena, const struct yml *node, struct brought *brought)
{
    enum { WEIGHTS_FILE, WEIGHTS_NEW };
    brought->source = node;
    if (node->kind != YML_MAP)
        return open_file(arena, node, brought);
    const struct yml *name;
    int weights = WEIGHTS_FILE;
    TRY(yml_check_keys(node, WORDS("file", "weights", "freeze", "unfreeze", "head")));
    TRY(yml_refuse_blanks(node));
    TRY(yml_require(node, "file", "net.onnx", &name));
    TRY(yml_choice(yml_get(node, "weights"), WORDS("file", "new"), &weights));
    TRY(read_head(yml_get(node, "head"), &brought->changes.head_units));
    brought->changes.new_weights = weights == WEIGHTS_NEW;
    TRY(open_file(arena, name, brought));
    TRY(read_modules(arena, yml_get(node, "freeze"), brought->file, &brought->changes.freeze));
    return read_modules(arena, yml_get(node, "unfreeze"), brought->file, &brought->changes.unfreeze);
}

struct err *brought_build(const struct model *model, struct graph *graph, const struct model_batch *batch,
                          struct value **y)
{
    const struct brought *brought = &model->brought;
    struct imported_changes changes = brought->changes;
    if (changes.head_units == (int64_t)SETTING_CLASSES) {
        changes.head_units = batch->classes;
        if (changes.head_units < 1 || changes.head_units > DENSE_UNITS_MAX)
            return yml_refuse(yml_get(brought->source, "head"),
                              "this data does not give a number of classes; write one");
    }
    struct imported_input inputs[IMPORTED_INPUTS_MAX];
    size_t count = MIN(batch->n_inputs, COUNT(inputs));
    for (size_t i = 0; i < count; i++)
        inputs[i] = (struct imported_input){ batch->inputs[i].name, batch->inputs[i].value };
    struct imported_batch own = { inputs, count, batch->step, batch->samples, .seed = model->seed };
    TRY(imported_build(brought->file, &changes, graph, &own, y));
    return (*y)->learns
               ? NULL
               : yml_refuse(brought->source, "nothing is left to learn; unfreeze a layer, or add `head: classes`");
}

void model_log_brought(const struct model *model, FILE *log)
{
    if (!model->brought.file)
        return;
    imported_print(model->brought.file, log);
    const char *last = imported_last_operator(model->brought.file);
    if (model->data.wanted != LABELS_TARGETS && text_is_among(last, WORDS("Softmax", "Sigmoid")))
        fprintf(log, "warning: the model ends in %s, but %s takes scores; export it without that\n", last,
                model->loss.form->name);
}
