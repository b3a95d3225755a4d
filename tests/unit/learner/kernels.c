/* Each call that the compiler makes for the CPU, against the reference loops of the ops that it stands for. */
#include <math.h>
#include <stdlib.h>

#include "compile/fuse.h"
#include "nets.h"
#include "ops/add.h"
#include "simd/simd.h"

enum { KERNELS_MAX = 128 };

struct judge {
    struct device *device;
    bool seen[KERNELS_MAX]; /* by the place in the device's table */
    uint64_t seed;
};

/* Eighths, whose sums and products are exact in any order. So pooling meets real ties, and no near ones. */
static void scramble(struct judge *judge, const struct plain *plain, const struct value *value, int lowest)
{
    float *data = plain->data[value->index];
    for (int64_t i = 0; value->tensor.type == DTYPE_F32 && i < tensor_count(&value->tensor); i++)
        data[i] = (float)(lowest + (int)(test_random(&judge->seed) % (9 - lowest))) / 8;
}

/* Points a stage at `plain` for its inputs, and at copies for its outputs. A temporary starts as NaN. */
static void bind_stage(struct judge *judge, const struct plain *plain, struct call *call, int stage)
{
    const struct node *node = call->nodes[stage];
    struct operands *operands = &call->stages[stage];
    for (int i = 0; i < node->n_in; i++)
        if (!fuse_hides_input(stage, i)) {
            scramble(judge, plain, node->in[i], -8);
            operands->in[i].data = plain->data[node->in[i]->index];
        }
    for (int i = 0; i < node->n_out; i++) {
        size_t bytes = tensor_bytes(&operands->out[i]);
        void *data = plain->data[node->out[i]->index];
        if (node->out[i]->role == VALUE_TEMPORARY)
            memset(data, 0xff, bytes);
        else
            scramble(judge, plain, node->out[i], 0);
        if (!fuse_hides_output(call, stage, i))
            operands->out[i].data = memcpy(arena_alloc(plain->graph->arena, bytes, 1), data, bytes);
    }
}

static void judge_call(struct judge *judge, const struct plain *plain, struct call *call, const char *where)
{
    for (int stage = 0; stage < call->n_stages; stage++)
        bind_stage(judge, plain, call, stage);
    AUTO_FREE void *workspace = aligned_alloc(TENSOR_ALIGNMENT, MAX(call->workspace_bytes, TENSOR_ALIGNMENT));
    call->workspace = memset(workspace, 0xff, call->workspace_bytes);
    CHECK_OK(judge->device->ops->run(judge->device, call, 1));

    for (int stage = 0; stage < call->n_stages; stage++) {
        const struct node *node = call->nodes[stage];
        plain_run_node(plain, node);
        for (int i = 0; i < node->n_out; i++)
            if (!fuse_hides_output(call, stage, i))
                check_close(node->out[i], call->stages[stage].out[i].data, plain->data[node->out[i]->index], 2e-6,
                            where);
    }
    for (int i = 0; judge->device->kernels[i]; i++)
        judge->seen[i] |= judge->device->kernels[i] == call->kernel;
}

static void judge_net(struct judge *judge, const struct net *net)
{
    struct arena *arena = net->graph->arena;
    struct calls calls;
    CHECK_OK(fuse_graph(arena, net->graph, judge->device, &calls));
    struct plain plain = plain_new(arena, net->graph, &judge->seed);
    plain_feed(&plain, net, 3, &judge->seed);
    const char *where = arena_printf(arena, "%s, %s", judge->device->description, net->text);
    for (size_t i = 0; i < calls.count; i++)
        judge_call(judge, &plain, &calls.items[i], where);
}

/* A second reader of the weight's gradient, which keeps it from fusing, and is the `add` that no model file has. */
static struct net branching_net(struct arena *arena)
{
    struct net net = net_new(arena, "layers: [dense: 37]\nbatch_size: 3", SHAPE(5), true);
    struct value *weight = net.graph->nodes[2]->in[1];
    add_build(net.graph, "join", weight, weight->gradient);
    return net;
}

static void judge_every_kernel(const char *simd, int threads, int first_net)
{
    AUTO(device) device = eager_cpu(threads, simd);
    struct judge judge = { .device = device, .seed = first_net };
    for (int number = first_net; number < first_net + 3 * NET_KINDS; number++) {
        AUTO(arena) arena = arena_new();
        struct net net = net_awkward(arena, number, true);
        judge_net(&judge, &net);
    }
    AUTO(arena) arena = arena_new();
    struct net net = branching_net(arena);
    judge_net(&judge, &net);
    for (int i = 0; device->kernels[i]; i++)
        cr_assert(judge.seen[i], "no net reached kernel %d, which starts with %s", i, device->kernels[i]->ops[0]);
}

Test(kernels, each_matches_its_reference_on_awkward_shapes_at_every_width_and_thread_count)
{
    static const int threads[] = { 1, 2, 3, 6 };
    int first_net = 0;
    for (size_t width = 0; simd_available(width); width++)
        for (size_t i = 0; i < COUNT(threads); i++, first_net += 3 * NET_KINDS)
            judge_every_kernel(simd_available(width)->name, threads[i], first_net);
}

Test(kernels, match_their_references_on_shapes_that_need_several_blocks)
{
    const struct {
        const char *text;
        struct shape sample;
    } cases[] = {
        { "layers: [dense: 3]\nbatch_size: 301", SHAPE(1100) },
        { "layers: [dense: 290, relu, dense: 270]\nbatch_size: 7", SHAPE(530) },
        { "layers: [dense: 2, dense: 1100]\nbatch_size: 67", SHAPE(3) },
        { "layers: [conv: {filters: 70, size: 1}, conv: {filters: 67, size: 3}, relu, max_pool, dense: 2]\nbatch_size: "
          "2",
          SHAPE(4, 5, 1) },
        { "layers: [conv: {filters: 30, size: 1}, conv: {filters: 67, size: 3}, dense: 2]\nbatch_size: 2",
          SHAPE(2, 1, 1) },
    };
    for (size_t width = 0; simd_available(width); width++)
        for (int threads = 1; threads <= 2; threads++) {
            AUTO(device) device = eager_cpu(threads, simd_available(width)->name);
            struct judge judge = { .device = device };
            for (size_t i = 0; i < COUNT(cases); i++) {
                AUTO(arena) arena = arena_new();
                struct net net = net_new(arena, cases[i].text, cases[i].sample, true);
                judge_net(&judge, &net);
            }
        }
}

Test(kernels, the_exponential_is_within_two_ulp_down_to_where_it_vanishes)
{
    enum { POINTS = 8601 };
    static float x[POINTS + 3] = { [POINTS] = -88, -INFINITY, NAN }, y[POINTS + 3];
    for (int i = 0; i < POINTS; i++)
        x[i] = (float)-i / 100;
    for (size_t width = 0; simd_available(width); width++) {
        simd_available(width)->exp(y, x, COUNT(x));
        double worst = 0;
        for (int i = 0; i < POINTS; i++)
            worst = MAX(worst, fabs(y[i] / exp((double)x[i]) - 1));
        cr_assert_lt(worst, 0x1p-23);
        cr_assert(y[POINTS] == 0 && y[POINTS + 1] == 0 && isnan(y[POINTS + 2]));
    }
}
