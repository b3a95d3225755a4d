#include "nets.h"

#include <math.h>

#include "compile/passes.h"
#include "cpu/cpu.h"
#include "cpu/kernels.h"
#include "ops/gather.h"

struct net net_begin(struct arena *arena, const char *text, struct shape sample, int64_t batch, int64_t ids)
{
    struct graph *graph = graph_new(arena);
    struct net net = { .graph = graph };
    net.text = arena_printf(arena, "%s on %d of %s", text, (int)batch, shape_text(arena, &sample));
    net.images = graph_value(graph, VALUE_INPUT, "images", DTYPE_U8, shape_stack(NET_TABLE_ROWS, &sample));
    net.images->ids = ids;
    net.labels =
        graph_value(graph, VALUE_INPUT, "labels", DTYPE_U8, ids > 0 ? net.images->tensor.shape : SHAPE(NET_TABLE_ROWS));
    net.rows = graph_value(graph, VALUE_INPUT, "rows", DTYPE_I32, SHAPE(batch));
    net.samples = graph_value(graph, VALUE_INPUT, "samples", DTYPE_I32, SHAPE(1));
    net.step = graph_value(graph, VALUE_INPUT, "step", DTYPE_I64, SHAPE(1));
    net.learning_rate = graph_value(graph, VALUE_INPUT, "learning_rate", DTYPE_F32, SHAPE(1));
    net.y = gather_build(graph, net.labels, net.rows, GATHER_LABELS);
    net.x = gather_build(graph, net.images, net.rows, ids > 0 ? GATHER_IDS : GATHER_NUMBERS);
    return net;
}

void net_finish(const struct net *net, const struct form *optimizer, const double *settings, double clip_norm,
                bool simplify)
{
    net->loss->role = VALUE_OUTPUT;
    if (simplify)
        simplify_graph(net->graph);
    gradients_derive(net->graph, net->loss);
    gradients_apply(net->graph, (const struct optimizer_type *)optimizer,
                    &(struct update){ settings, net->learning_rate, net->step, .clip_norm = clip_norm });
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
        images[i] = test_random(seed) % (net->images->ids > 0 ? net->images->ids : 256);
    for (int64_t i = 0; i < tensor_count(&net->labels->tensor); i++)
        labels[i] = test_random(seed) % 2;
    for (int64_t i = 0; i < batch; i++)
        rows[i] = test_random(seed) % NET_TABLE_ROWS;
    if (batch > 2 && step % 2 == 1)
        rows[--batch] = -1;
    *(int32_t *)plain->data[net->samples->index] = (int32_t)batch;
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

void check_close_above(const struct value *value, const void *got, const void *expected, double tolerance, double least,
                       const char *where)
{
    if (value->tensor.type != DTYPE_F32) {
        cr_assert(memcmp(got, expected, tensor_bytes(&value->tensor)) == 0, "%s differs: %s", value->name, where);
        return;
    }
    const float *a = got, *b = expected;
    double largest = least;
    int64_t count = tensor_count(&value->tensor), i = 0;
    for (int64_t j = 0; j < count; j++)
        largest = fmax(largest, fabsf(b[j]));
    while (i < count && fabsf(a[i] - b[i]) <= tolerance * largest)
        i++;
    if (i < count)
        cr_assert_fail("%s[%ld] is %.9g, not %.9g: %s", value->name, (long)i, a[i], b[i], where);
}

void check_close(const struct value *value, const void *got, const void *expected, double tolerance, const char *where)
{
    check_close_above(value, got, expected, tolerance, 0, where);
}

struct device *eager_cpu(int threads, const char *simd)
{
    struct device *device;
    CHECK_OK(cpu_open(threads, simd, &device));
    ((struct cpu *)device)->task_work_min = 1;
    return device;
}
