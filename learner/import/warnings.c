/* What an export has evidently lost, or cannot tell. */
#include <inttypes.h>

#include "base/buf.h"
#include "base/text.h"
#include "import/file.h"

enum { NAMES_LISTED_MAX = 5 };

struct names {
    struct buf text;
    size_t count;
};

static void names_release(struct names *names)
{
    buf_release(&names->text);
}

#define AUTO_NAMES __attribute__((cleanup(names_release))) struct names

static void names_add(struct names *names, const char *name)
{
    if (names->count++ < NAMES_LISTED_MAX)
        buf_printf(&names->text, "%s%.200s", names->count > 1 ? ", " : "", name);
}

static void warn(struct imported *file, const char *what, const struct names *names, const char *cure)
{
    if (names && names->count == 0)
        return;
    AUTO_BUF text = { 0 };
    buf_printf(&text, "%s%s%s", what, names ? ": " : "", names ? names->text.data : "");
    if (names && names->count > NAMES_LISTED_MAX)
        buf_printf(&text, " and %zu more", names->count - NAMES_LISTED_MAX);
    *ARENA_PUSH(file->arena, file->warnings, file->n_warnings) = arena_printf(file->arena, "%s; %s", text.data, cure);
}

static const char *recipe(const struct imported *file)
{
    if (file->module.listed)
        return "export it with optimize=False, after train() on the module and eval() on its batch norms";
    return "export it with training=TrainingMode.TRAINING and do_constant_folding=False";
}

static size_t count_steps(const struct imported *file, const char *type)
{
    size_t count = 0;
    for (size_t n = 0; n < file->n_steps; n++)
        count += proto_is(file->steps[n].node, type);
    return count;
}

static void note_missing(struct imported *file)
{
    AUTO(arena) scratch = arena_new();
    AUTO_NAMES missing = { 0 };
    struct index present = { .arena = scratch };
    for (struct edge *edge = file->edges; edge < file->edges + file->n_edges; edge++)
        for (size_t i = 0; edge->stored && i <= edge->n_aliases; i++)
            index_put(&present, i < edge->n_aliases ? edge->aliases[i] : edge->name, edge);
    bool folded = false;
    for (size_t i = 0; i < file->module.n_tensors; i++) {
        const struct module_tensor *tensor = file->module.tensors[i];
        if (!tensor->saved || index_get(&present, tensor->name) || text_ends_with(tensor->name, "num_batches_tracked"))
            continue;
        names_add(&missing, tensor->name);
        folded |= text_ends_with(tensor->name, "running_var");
    }
    if (folded)
        warn(file, "its batch norms were folded into the layers before them, and so do not train", NULL, recipe(file));
    warn(file,
         "these tensors of the module were folded away or are unused, so they do not train and strict loading "
         "will miss them",
         &missing, recipe(file));
}

static void note_initializers(struct imported *file)
{
    AUTO_NAMES nameless = { 0 };
    AUTO_NAMES loose = { 0 };
    AUTO_NAMES folded = { 0 };
    bool folded_norms = false;
    for (const struct edge *edge = file->edges; edge < file->edges + file->n_edges; edge++) {
        bool made_up = edge->stored && file->module.torchscript && text_starts_with(edge->name, "onnx::");
        folded_norms |= made_up && text_starts_with(edge->name, "onnx::Conv");
        if (edge->parameter && !edge->named && (made_up || file->module.listed))
            names_add(&nameless, edge->name);
        else if (made_up && edge->stored->data_type == TYPE(FLOAT))
            names_add(&folded, edge->name);
        else if (edge->parameter && edge->named && !file->module.listed && !text_ends_with(edge->name, "bias") &&
                 !text_ends_with(edge->name, "weight"))
            names_add(&loose, edge->name);
    }
    if (folded_norms)
        warn(file, "its batch norms were folded into the layers before them, and so do not train", NULL, recipe(file));
    warn(file, "these weights have lost their names, so they will not load back", &nameless, recipe(file));
    warn(file, "these constants were folded from tensors that now neither train nor load back", &folded, recipe(file));
    warn(file, "these are trained, since the file does not tell parameters from buffers", &loose,
         "list any that is a buffer under `freeze`");
    if (file->renamed)
        warn(file,
             "weights with no bias were renamed by the exporter, and are now named after their nodes, which may "
             "leave out a ModuleDict",
             NULL, recipe(file));
}

static void note_dropout(struct imported *file)
{
    bool lost = false;
    for (size_t n = 0; n < file->n_steps; n++)
        lost |= proto_is(file->steps[n].node, "Identity") &&
                module_has_class(&file->module, file->steps[n].node, "Dropout");
    if (lost && count_steps(file, "Dropout") == 0)
        warn(file, "its dropout is off, by eval() or a rate of 0", NULL, recipe(file));
}

void file_note_losses(struct imported *file)
{
    note_missing(file);
    note_initializers(file);
    note_dropout(file);
    if (file->model->graph->n_output > 1)
        warn(file, "it has several outputs", NULL, "only the first is used");
}

void imported_print(const struct imported *file, FILE *log)
{
    size_t dropouts = count_steps(file, "Dropout");
    fprintf(log, "onnx: %s, opset %" PRId64 ", %zu nodes; batch norms: %zu, dropouts: %zu%s\n", file->path, file->opset,
            file->n_steps, count_steps(file, "BatchNormalization"), dropouts,
            dropouts == 0 ? " (an export for inference drops them)" : "");
    for (size_t i = 0; i < file->n_warnings; i++)
        fprintf(log, "warning: %s: %s\n", file->path, file->warnings[i]);
}
