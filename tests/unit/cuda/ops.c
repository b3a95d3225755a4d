/* Each call that the compiler makes for the card, against the reference loops, on the nets that judge the CPU. */
#include "compile/fuse.h"
#include "device/host.h"
#include "ops/softmax.h"
#include "ops/tally.h"
#include "rig.h"
#include "verify/verify.h"

enum { KERNELS_MAX = 128 };

/* Marks in `seen` the kernels that it used. */
static void judge_net(struct device *card, const struct net *net, uint64_t seed, bool *seen)
{
    struct graph *graph = net->graph;
    for (size_t i = 0; i < graph->n_nodes; i++)
        if (graph->nodes[i]->out[0] == net->loss)
            tally_build(graph, "tally", net->loss, graph->nodes[i]->in[0], net->y, net->step);
    struct plain plain = plain_new(graph->arena, graph, &seed);
    plain_feed(&plain, net, 3, &seed);
    AUTO(device) reference = host_reference_device();
    struct verifier verifier = { card, reference, seed << 16, .bytes_max = SIZE_MAX };
    CHECK_OK(err_wrap(verify_graph(&verifier, graph, plain.data), "%s, %s", card->description, net->text));
    cr_assert_eq(verifier.skipped, 0);

    struct calls calls;
    CHECK_OK(fuse_graph(graph->arena, graph, card, &calls));
    for (size_t i = 0; i < calls.count; i++)
        for (int k = 0; card->kernels[k]; k++)
            seen[k] |= card->kernels[k] == calls.items[i].kernel;
}

static void judge_awkward_nets(struct device *card, int first, int count, bool *seen)
{
    for (int number = first; card && number < first + count; number++) {
        AUTO(arena) arena = arena_new();
        struct net net = net_awkward(arena, number, true);
        judge_net(card, &net, number, seen);
    }
}

Test(ops, each_kernel_matches_its_reference_on_awkward_shapes)
{
    bool seen[KERNELS_MAX] = { 0 };
    AUTO(device) card = given_card(PRECISION_AUTO);
    judge_awkward_nets(card, 0, 2 * NET_KINDS, seen);
    AUTO(arena) arena = arena_new();
    struct net unfused = net_sketch(arena, "d (r) (i) (t) (o)", SHAPE(5), 3, 1, true); /* each input has two readers */
    judge_net(card, &unfused, 1, seen);
    for (int number = 0; number < GENERAL_OPS; number++) {
        struct net general = net_general(arena, number);
        highest_apply(general.graph, "highest", general.x);
        judge_net(card, &general, number, seen);
    }
    for (int i = 0; card->kernels[i]; i++) {
        const char *op = card->kernels[i]->ops[0];
        bool needs_ranks = strstr(op, "all_reduce"); /* see links.c */
        cr_assert(seen[i] || needs_ranks, "no net reached kernel %d, which starts with %s", i, op);
    }
}

Test(ops, and_in_the_other_precisions)
{
    bool seen[KERNELS_MAX] = { 0 };
    AUTO(device) fp32 = given_card(PRECISION_FP32);
    AUTO(device) bf16 = given_card(PRECISION_BF16);
    judge_awkward_nets(fp32, 3 * NET_KINDS, NET_KINDS, seen);
    judge_awkward_nets(bf16, 4 * NET_KINDS, NET_KINDS, seen);
}

Test(ops, and_on_shapes_that_need_several_tiles_slices_and_strips)
{
    const struct {
        const char *sketch;
        struct shape sample;
        int64_t batch;
    } cases[] = {
        { "d3 b", SHAPE(5), 2100 },
        { "d2", SHAPE(2), 2500 },
        { "d2", SHAPE(2), 2501 },
        { "d290 l r d1100", SHAPE(30), 7 },
        { "w68 w132 r p", SHAPE(4, 5, 4), 4 },
        { "w70 w33", SHAPE(2, 1, 1), 2 },
        { "w16 b r s32 s12 m", SHAPE(27, 25, 4), 3 },
        { "c24 g g", SHAPE(8, 8, 4), 3 },
        { "e6 A A", SHAPE(150), 2 },
        { "e48 A A", SHAPE(132), 3 },
        { "e130 A", SHAPE(9), 1 },
    };
    bool seen[KERNELS_MAX] = { 0 };
#ifdef EMULATED
    emulator_card.multiprocessors = 132; /* as an H100 has, so that work is cut finely */
#endif
    AUTO(device) card = given_card(PRECISION_AUTO);
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO(arena) arena = arena_new();
        struct net net = net_sketch(arena, cases[i].sketch, cases[i].sample, cases[i].batch, 5 * (int)i, true);
        judge_net(card, &net, i, seen);
    }
}
