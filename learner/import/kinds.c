/* ONNX does not say which initializers are learnt. The dynamo exporter's list does; otherwise their use must tell. */
#include <string.h>

#include "base/buf.h"
#include "base/text.h"
#include "import/rules.h"

enum { LACKS_LISTED_MAX = 100 };

/* How an edge is used, itself or through steps that only view it. */
struct use {
    bool as_weights, as_statistic, as_constant;
};

static bool only_views(const Onnx__NodeProto *node)
{
    static const char *const types[] = { "Cast",  "Expand",  "Flatten",   "Identity",  "Reshape", "Slice",
                                         "Split", "Squeeze", "Transpose", "Unsqueeze", NULL };
    return text_is_among(node->op_type, types);
}

static struct use *find_uses(struct arena *arena, const struct imported *file)
{
    struct use *uses = ARENA_NEW(arena, struct use, file->n_edges);
    for (const struct step *step = file->steps + file->n_steps; step-- > file->steps;) {
        struct use after = step->out[0] ? uses[step->out[0]->index] : (struct use){ 0 };
        for (size_t i = 0; step->rule && i < step->node->n_input; i++) {
            struct use *use = step->in[i] ? &uses[step->in[i]->index] : NULL;
            if (!use || rule_marks(step->rule->unread, i))
                continue;
            use->as_weights |=
                rule_marks(step->rule->weights, i) || (i == 0 && after.as_weights && only_views(step->node));
            use->as_statistic |= i >= 3 && proto_is(step->node, "BatchNormalization");
            use->as_constant |= rule_marks(step->rule->fixed, i) || after.as_constant;
        }
    }
    return uses;
}

static bool hides_scores(const struct literal *literal)
{
    for (int64_t i = 0, count = dims_count(&literal->dims); i < count; i++)
        if (literal_at(literal, i) <= MASKED_MAX)
            return true;
    return false;
}

static void classify_stored(const struct imported *file, struct edge *edge, struct use use)
{
    const struct module_tensor *listed = index_get(&file->module.by_name, edge->name);
    const struct term whole = term_of_literal(literal_of(edge->stored));
    bool floats = whole.fixed.type == TYPE(FLOAT) && term_count(&whole) > 0;
    edge->named = listed ? listed->saved : !module_lacks_name(&file->module, edge->name);
    if (listed)
        edge->parameter = listed->parameter;
    else if (use.as_weights) /* the dynamo exporter writes a norm's missing weights as constants */
        edge->parameter = !file->module.listed || !term_is_uniform(&whole, &(double){ 0 });
    else
        edge->parameter = edge->named && !use.as_constant && !hides_scores(&whole.fixed);
    edge->parameter &= floats && !use.as_statistic && edge->n_readers > 0;
    edge->varies = edge->parameter || (floats && use.as_statistic);
}

/* The TorchScript exporter calls a submodule "fc_1" when it is used again, and leaves out containers. */
static bool is_of_submodule(struct arena *arena, const char *weight, const char *path)
{
    const char *again = strrchr(path, '_');
    bool numbered = again && again[1] && again[1 + strspn(again + 1, "0123456789")] == 0;
    return strstr(weight, arena_printf(arena, "%s.", path)) ||
           (numbered && strstr(weight, arena_printf(arena, "%.*s.", (int)(again - path), path)));
}

/* Exporters keep one name of a tied weight. The other is that of the submodule which reads it too. */
static void find_alias(struct imported *file, const struct step *step, struct index *names)
{
    struct edge *weight = edge_source(step_input(step, proto_is(step->node, "Gather") ? 0 : 1), &(bool){ false });
    if (!step->rule->weights || !weight || !weight->parameter || !text_ends_with(weight->name, ".weight"))
        return;
    const char *path = module_of_node(&file->module, step->node);
    const char *name = path ? arena_printf(file->arena, "%s.weight", path) : NULL;
    if (!name || index_get(names, name))
        return;
    if (file->module.listed ? !index_get(&file->module.by_name, name)
                            : weight->n_readers == 1 || is_of_submodule(names->arena, weight->name, path))
        return;
    *ARENA_PUSH(file->arena, weight->aliases, weight->n_aliases) = name;
    index_put(names, name, weight);
}

/* What cannot be had of a step, or NULL. It also marks the outputs that vary. */
static const char *lack_of(struct arena *arena, const struct step *step)
{
    const Onnx__NodeProto *node = step->node;
    bool varies = false, needs_constant = false;
    for (size_t i = 0; i < node->n_input; i++)
        if (step->in[i] && step->in[i]->varies && !(step->rule && rule_marks(step->rule->unread, i))) {
            varies = true;
            needs_constant |= step->rule && rule_marks(step->rule->fixed, i);
        }
    for (size_t i = 0; i < node->n_output; i++)
        if (step->out[i])
            step->out[i]->varies = varies;
    if (!step->rule)
        return proto_is(node, node->op_type) ? node->op_type
                                             : arena_printf(arena, "%s.%s", node->domain, node->op_type);
    const char *how = step->rule->lacks ? step->rule->lacks(node) : NULL;
    how = how ?: needs_constant ? "of other than constants" : NULL;
    return how ? arena_printf(arena, "%s (%s)", node->op_type, how) : NULL;
}

struct lack {
    const char *what, *first;
    int count;
};

static struct err *refuse_lacks(struct arena *arena, const struct imported *file)
{
    struct lack lacks[LACKS_LISTED_MAX];
    size_t count = 0;
    for (const struct step *step = file->steps; step < file->steps + file->n_steps; step++) {
        const char *what = lack_of(arena, step);
        size_t at = 0;
        while (what && at < count && !text_equal(lacks[at].what, what))
            at++;
        if (what && at == count && count < COUNT(lacks))
            lacks[count++] = (struct lack){ what, step->name, 0 };
        if (what && at < count)
            lacks[at].count++;
    }
    AUTO_BUF text = { 0 };
    for (const struct lack *lack = lacks; lack < lacks + count; lack++) {
        buf_printf(&text, "%s%.100s at %.100s", lack > lacks ? ", " : "", lack->what, lack->first);
        if (lack->count > 1)
            buf_printf(&text, " and %d more", lack->count - 1);
    }
    return count == 0 ? NULL
                      : err_new(ERR_INVALID,
                                "it has operators that are not supported: %s; docs/onnx.md lists "
                                "those that are, or run the model in a PyTorch job",
                                text.data);
}

static struct err *check_operands(const struct step *step)
{
    bool whole = step->out[0];
    for (size_t i = 0; i < step->rule->required; i++)
        whole = whole && step_input(step, i);
    return whole ? NULL
                 : err_new(ERR_INVALID, "the node %s lacks an input or output of %s", step->name, step->rule->type);
}

struct err *file_classify(struct imported *file)
{
    AUTO(arena) scratch = arena_new();
    struct index names = { .arena = scratch };
    for (size_t n = 0; n < file->n_steps; n++)
        file->steps[n].rule = rule_find(file->steps[n].node);
    const struct use *uses = find_uses(scratch, file);
    for (struct edge *edge = file->edges; edge < file->edges + file->n_edges; edge++) {
        edge->varies = !edge->maker;
        if (edge->stored) {
            classify_stored(file, edge, uses[edge->index]);
            index_put(&names, edge->name, edge);
        }
    }
    TRY(refuse_lacks(scratch, file));
    for (size_t n = 0; n < file->n_steps; n++) {
        TRY(check_operands(&file->steps[n]));
        find_alias(file, &file->steps[n], &names);
    }
    return NULL;
}
