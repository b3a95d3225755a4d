#include "train/phase.h"

#include "compile/passes.h"
#include "ops/gather.h"

static void add_inputs(struct phase *phase, const struct dataset *dataset, const char *name)
{
    struct graph *graph = phase->graph;
    const char *images = arena_printf(graph->arena, "%s/images", name);
    const char *labels = arena_printf(graph->arena, "%s/labels", name);
    struct shape images_shape = shape_stack(phase->samples, &dataset->sample);
    phase->tables[DATASET_IMAGES] = graph_value(graph, VALUE_INPUT, images, DTYPE_U8, images_shape);
    phase->tables[DATASET_LABELS] = graph_value(graph, VALUE_INPUT, labels, DTYPE_U8, SHAPE(phase->samples));
    phase->rows = graph_value(graph, VALUE_INPUT, "rows", DTYPE_I32, SHAPE(phase->batch_size));
    phase->step = graph_value(graph, VALUE_INPUT, "step", DTYPE_I64, SHAPE(1));
    phase->real_samples = graph_value(graph, VALUE_INPUT, "samples", DTYPE_I32, SHAPE(1));
    phase->learning_rate = graph_value(graph, VALUE_INPUT, "learning_rate", DTYPE_F32, SHAPE(1));
}

static struct err *add_forward(struct phase *phase, const struct model *model, struct value *training_step,
                               const char *name, struct value **loss)
{
    struct graph *graph = phase->graph;
    struct value *labels = gather_build(graph, phase->tables[DATASET_LABELS], phase->rows, GATHER_LABELS);
    struct value *x = gather_build(graph, phase->tables[DATASET_IMAGES], phase->rows, GATHER_NUMBERS), *scores;
    struct model_batch batch = { &(struct model_input){ "images", x }, 1, 0, training_step, phase->real_samples };
    TRY(model_build_layers(model, graph, &batch, &scores, phase->layer_outputs));
    TRY(model_build_loss(model, graph, scores, labels, loss));
    phase->classes = shape_last(&scores->tensor.shape);
    phase->tally = tally_build(graph, arena_printf(graph->arena, "%s/tally", name), *loss, scores, labels, phase->step);
    return NULL;
}

struct err *phase_compile(struct arena *arena, struct session *session, const struct model *model,
                          const struct dataset *dataset, enum phase_kind kind, struct phase *phase)
{
    const char *name = kind == PHASE_TRAIN ? "train" : "test";
    *phase = (struct phase){
        .graph = graph_new(arena),
        .samples = dataset->samples,
        .batch_size = model->batch_size,
        .layer_outputs = ARENA_NEW(arena, struct shape, model->n_layers),
    };
    add_inputs(phase, dataset, name);
    struct value *loss;
    TRY(add_forward(phase, model, kind == PHASE_TRAIN ? phase->step : NULL, name, &loss));
    simplify_graph(phase->graph);
    if (kind == PHASE_TRAIN) {
        struct update update = { model->optimizer.settings, phase->learning_rate, phase->step,
                                 .clip_norm = model->clip_norm };
        gradients_derive(phase->graph, loss);
        gradients_apply(phase->graph, (const struct optimizer_type *)model->optimizer.form, &update);
    }
    return session_compile(session, phase->graph, &phase->program);
}

static struct err *fill_table(void *context, enum dataset_table table, size_t offset, const uint8_t *bytes,
                              size_t count)
{
    const struct phase *phase = context;
    return program_write_part(phase->program, phase->tables[table], offset, bytes, count);
}

struct err *phase_load(struct phase *phase, struct dataset *dataset)
{
    return dataset_load(dataset, phase->classes, fill_table, phase);
}

struct err *phase_run(const struct phase *phase, const int32_t *rows, int64_t step)
{
    int32_t samples = (int32_t)phase->batch_size;
    while (rows[samples - 1] < 0)
        samples--;
    TRY(program_write(phase->program, phase->rows, rows));
    TRY(program_write(phase->program, phase->real_samples, &samples));
    TRY(program_write(phase->program, phase->step, &step));
    return program_run(phase->program);
}

struct err *phase_take_tally(const struct phase *phase, struct tally *tally)
{
    TRY(program_read(phase->program, phase->tally, tally));
    return program_write(phase->program, phase->tally, &(struct tally){ 0 });
}
