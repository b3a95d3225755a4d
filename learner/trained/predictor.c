#include "trained/predictor.h"

#include <math.h>

#include "compile/passes.h"
#include "ops/gather.h"
#include "train/phase.h"

/* As a feed would, but from tables of one batch. */
static void add_inputs(struct predictor *predictor, struct graph *graph, struct value **batches)
{
    predictor->rows = graph_value(graph, VALUE_INPUT, "given/batch/rows", DTYPE_I32, SHAPE(predictor->batch_size));
    for (size_t i = 0; i < predictor->schema->n_inputs; i++) {
        const struct field *field = &predictor->schema->fields[i];
        struct value *table = predictor->tables[i] =
            graph_value(graph, VALUE_INPUT, arena_printf(graph->arena, "given/%s", field->name), field_dtype(field),
                        shape_stack(predictor->batch_size, &field->shape));
        table->ids = field->ids;
        batches[i] = gather_build(graph, table, predictor->rows, field->ids > 0 ? GATHER_IDS : GATHER_NUMBERS);
    }
}

static struct err *write_rows(const struct predictor *predictor)
{
    int32_t *rows = ARENA_NEW(predictor->arena, int32_t, predictor->batch_size);
    for (int32_t i = 0; i < predictor->batch_size; i++)
        rows[i] = i;
    return program_write(predictor->program, predictor->rows, rows);
}

static struct err *prepare(struct predictor *predictor, const struct trained *trained, const struct device *device)
{
    struct graph *graph = graph_new(predictor->arena);
    struct samples samples = { .schema = predictor->schema, .n_fields = predictor->schema->n_inputs };
    struct feed feed = { .samples = &samples };
    add_inputs(predictor, graph, feed.fields);
    TRY(phase_build_layers(&trained->model, graph, &feed, NULL, &predictor->scores, NULL));
    predictor->scores->role = VALUE_OUTPUT;
    simplify_graph(graph);
    TRY(session_compile(predictor->session, graph, &predictor->program));

    const struct tensor *scores = &predictor->scores->tensor;
    struct weights weights = weights_of_model(graph, predictor->program);
    int64_t buffers = predictor->batch_size * samples_bytes(&samples) + (int64_t)tensor_bytes(scores);
    TRY(trained_load(trained, device, predictor->session, &weights, buffers));
    predictor->output = shape_item(&scores->shape);
    predictor->inputs = samples_new_buffers(predictor->arena, &samples, predictor->batch_size);
    predictor->outputs = ARENA_NEW(predictor->arena, float, tensor_count(scores));
    return write_rows(predictor);
}

struct err *predictor_new(const struct trained *trained, struct device *device, int64_t batch_size,
                          struct predictor **out)
{
    struct arena *arena = arena_new();
    AUTO(predictor) predictor = ARENA_NEW(arena, struct predictor, 1);
    *predictor = (struct predictor){ .batch_size = batch_size, .arena = arena, .session = session_new(device) };
    TRY(schema_parse(trained->schema, &predictor->schema));
    TRY(prepare(predictor, trained, device));
    *out = TAKE(predictor);
    return NULL;
}

void predictor_free(struct predictor *predictor)
{
    session_free(predictor->session);
    schema_cleanup(&predictor->schema);
    arena_free(predictor->arena);
}

struct err *predictor_run(struct predictor *predictor, int64_t count)
{
    for (size_t i = 0; i < predictor->schema->n_inputs; i++)
        TRY(program_write(predictor->program, predictor->tables[i], predictor->inputs[i]));
    TRY(program_run(predictor->program));
    TRY(program_read(predictor->program, predictor->scores, predictor->outputs));
    for (int64_t i = 0; i < count * shape_count(&predictor->output); i++)
        if (!isfinite(predictor->outputs[i]))
            return err_new(ERR_INVALID, "the model gives NaN or infinity; is an input far beyond what it learnt from?");
    return NULL;
}
