#include "nets.h"

#include <endian.h>
#include <math.h>

#include "base/buf.h"
#include "compile/passes.h"
#include "cpu/cpu.h"
#include "cpu/kernels.h"
#include "ops/gather.h"

struct err *parse_model(struct arena *arena, const char *text, struct model *model)
{
    const struct yml *root;
    TRY(yml_parse(arena, "model.yml", text, strlen(text), &root));
    return model_read(arena, root, model);
}

struct net net_new(struct arena *arena, const char *text, struct shape sample, bool simplify)
{
    struct model model;
    CHECK_OK(parse_model(arena, arena_printf(arena, DATA_YAML "%s", text), &model));
    struct graph *graph = graph_new(arena);
    struct net net = { .text = arena_printf(arena, "%s on %s", text, shape_text(arena, &sample)), .graph = graph };
    net.images = graph_value(graph, VALUE_INPUT, "images", DTYPE_U8, shape_stack(NET_TABLE_ROWS, &sample));
    net.labels = graph_value(graph, VALUE_INPUT, "labels", DTYPE_U8, SHAPE(NET_TABLE_ROWS));
    net.rows = graph_value(graph, VALUE_INPUT, "rows", DTYPE_I32, SHAPE(model.batch_size));
    net.step = graph_value(graph, VALUE_INPUT, "step", DTYPE_I64, SHAPE(1));
    net.learning_rate = graph_value(graph, VALUE_INPUT, "learning_rate", DTYPE_F32, SHAPE(1));

    struct value *labels = gather_build(graph, net.labels, net.rows, GATHER_LABELS), *scores;
    struct model_input input = { "images", gather_build(graph, net.images, net.rows, GATHER_NUMBERS) };
    CHECK_OK(model_build_layers(&model, graph, &(struct model_batch){ &input, 1, 0, net.step, NULL }, &scores, NULL));
    CHECK_OK(model_build_loss(&model, graph, scores, labels, &net.loss));
    net.loss->role = VALUE_OUTPUT;
    if (simplify)
        simplify_graph(graph);
    gradients_derive(graph, net.loss);
    const double *settings =
        memcpy(ARENA_NEW(arena, double, SETTINGS_MAX), model.optimizer.settings, sizeof model.optimizer.settings);
    gradients_apply(graph, (const struct optimizer_type *)model.optimizer.form,
                    &(struct update){ settings, net.learning_rate, net.step, .clip_norm = model.clip_norm });
    return net;
}

#define PICK(seed, ...) ((const int[]){ __VA_ARGS__ }[test_random(seed) % COUNT(((const int[]){ __VA_ARGS__ }))])

/* A letter for each layer: conv, valid conv, strided conv, pool, dense, dropout (o) and ReLU. */
static const char *awkward_layer(struct arena *arena, char letter, uint64_t *seed)
{
    int width = PICK(seed, 1, 3, 7, 16, 17, 21, 35), size = PICK(seed, 1, 3, 3, 5);
    switch (letter) {
    case 'c':
        return arena_printf(arena, "conv: {filters: %d, size: %d}", width, size);
    case 'v':
        return arena_printf(arena, "conv: {filters: %d, size: %d, padding: valid}", width, PICK(seed, 2, 3, 4));
    case 's':
        return arena_printf(arena, "conv: {filters: %d, size: %d, stride: %d}", width, size, PICK(seed, 2, 3));
    case 'p':
        return arena_printf(arena, "max_pool: %d", PICK(seed, 1, 2, 2, 2, 3));
    case 'd':
        return arena_printf(arena, "dense: %d", PICK(seed, 1, 5, 16, 33, 50, 67, 131));
    case 'o':
        return "dropout: 0.25";
    default:
        return "relu";
    }
}

struct net net_awkward(struct arena *arena, int number, bool simplify)
{
    static const char *const kinds[NET_KINDS] = { "drdr", "drod", "crpcrp", "cpcp", "crvr", "cs", "corop", "csrp" };
    static const char *const optimizers[] = { "{adam: {epsilon: 0.01}}", "{sgd: 0.9}", "sgd" };
    uint64_t seed = number;
    AUTO_BUF text = { 0 };
    buf_puts(&text, "layers: [");
    for (const char *letter = kinds[number % NET_KINDS]; *letter; letter++)
        buf_printf(&text, "%s, ", awkward_layer(arena, *letter, &seed));
    buf_printf(&text, "dense: %d]\n", PICK(&seed, 2, 3, 10, 19));
    buf_printf(&text, "batch_size: %d\noptimizer: %s", PICK(&seed, 1, 2, 5, 7), optimizers[number % COUNT(optimizers)]);
    struct shape sample = { .rank = 3 };
    sample.dims[0] = PICK(&seed, 9, 10);
    sample.dims[1] = PICK(&seed, 9, 11, 12);
    sample.dims[2] = PICK(&seed, 1, 2, 3);
    return net_new(arena, buf_text(&text), sample, simplify);
}

struct plain plain_new(struct arena *arena, const struct graph *graph, uint64_t *seed)
{
    struct plain plain = { graph, ARENA_NEW(arena, void *, graph->n_values) };
    for (size_t i = 0; i < graph->n_values; i++) {
        const struct value *value = graph->values[i];
        float *data = plain.data[i] = arena_alloc(arena, tensor_bytes(&value->tensor), 1);
        for (int64_t j = 0; value->tensor.type == DTYPE_F32 && j < tensor_count(&value->tensor); j++)
            data[j] = value->mean + value->spread * ((float)(test_random(seed) % 2001) / 1000 - 1);
    }
    return plain;
}

void plain_feed(const struct plain *plain, const struct net *net, int64_t step, uint64_t *seed)
{
    uint8_t *images = plain->data[net->images->index], *labels = plain->data[net->labels->index];
    int32_t *rows = plain->data[net->rows->index];
    int64_t batch = tensor_count(&net->rows->tensor);
    for (int64_t i = 0; i < tensor_count(&net->images->tensor); i++)
        images[i] = test_random(seed);
    for (int i = 0; i < NET_TABLE_ROWS; i++)
        labels[i] = test_random(seed) % 2;
    for (int64_t i = 0; i < batch; i++)
        rows[i] = test_random(seed) % NET_TABLE_ROWS;
    if (batch > 2 && step % 2 == 1)
        rows[batch - 1] = -1;
    *(int64_t *)plain->data[net->step->index] = step;
    *(float *)plain->data[net->learning_rate->index] = 0.03f;
}

struct operands plain_operands(const struct plain *plain, const struct node *node)
{
    struct operands operands = node_operands(node);
    for (int i = 0; i < node->n_in; i++)
        operands.in[i].data = plain->data[node->in[i]->index];
    for (int i = 0; i < node->n_out; i++)
        operands.out[i].data = plain->data[node->out[i]->index];
    return operands;
}

void plain_run_node(const struct plain *plain, const struct node *node)
{
    struct operands operands = plain_operands(plain, node);
    node->op->reference(&operands);
}

void plain_run(const struct plain *plain)
{
    for (size_t i = 0; i < plain->graph->n_nodes; i++)
        plain_run_node(plain, plain->graph->nodes[i]);
}

void check_close(const struct value *value, const void *got, const void *expected, double tolerance, const char *where)
{
    if (value->tensor.type != DTYPE_F32) {
        cr_assert(memcmp(got, expected, tensor_bytes(&value->tensor)) == 0, "%s differs: %s", value->name, where);
        return;
    }
    const float *a = got, *b = expected;
    double largest = 0;
    int64_t count = tensor_count(&value->tensor), i = 0;
    for (int64_t j = 0; j < count; j++)
        largest = fmax(largest, fabsf(b[j]));
    while (i < count && fabsf(a[i] - b[i]) <= tolerance * largest)
        i++;
    if (i < count)
        cr_assert_fail("%s[%ld] is %.9g, not %.9g: %s", value->name, (long)i, a[i], b[i], where);
}

struct device *eager_cpu(int threads, const char *simd)
{
    struct device *device;
    CHECK_OK(cpu_open(threads, simd, &device));
    ((struct cpu *)device)->task_work_min = 1;
    return device;
}

const char *write_idx(struct arena *arena, const char *name, struct shape shape, int limit)
{
    AUTO_BUF file = { 0 };
    uint64_t seed = 1;
    buf_append(&file, (uint8_t[]){ 0, 0, 8, shape.rank }, 4);
    for (int i = 0; i < shape.rank; i++)
        buf_append(&file, &(uint32_t){ htobe32(shape.dims[i]) }, 4);
    for (int64_t i = 0; i < shape_count(&shape); i++)
        buf_append(&file, &(uint8_t){ test_random(&seed) % limit }, 1);
    return test_file(arena, name, file.data, file.length);
}
