/* Fusion, the memory plan, and whole programs. */
#include "base/buf.h"
#include "compile/fuse.h"
#include "compile/plan.h"
#include "compile/session.h"
#include "device/host.h"
#include "nets.h"
#include "ops/add.h"
#include "simd/simd.h"

#define CONV_NET "layers: [conv: {filters: 4, size: 3}, relu, max_pool, dense: 9, relu, dense: 2]\nbatch_size: 3"

/* "a+b c", for a call of two stages and then one of one. */
static const char *describe_calls(const struct graph *graph)
{
    AUTO(device) device = eager_cpu(1, NULL);
    struct calls calls;
    CHECK_OK(fuse_graph(graph->arena, graph, device, &calls));
    AUTO_BUF text = { 0 };
    for (size_t i = 0; i < calls.count; i++)
        for (int stage = 0; stage < calls.items[i].n_stages; stage++)
            buf_printf(&text, "%s%s", stage > 0 ? "+" : i > 0 ? " " : "", calls.items[i].nodes[stage]->op->name);
    return arena_strdup(graph->arena, buf_text(&text));
}

Test(fusion, joins_activation_pooling_and_the_optimizer_to_the_products)
{
    AUTO(arena) arena = arena_new();
    cr_assert_str_eq(describe_calls(net_new(arena, CONV_NET, SHAPE(6, 6, 1), true).graph),
                     "gather gather_pixels conv+max_pool+relu dense+relu dense cross_entropy "
                     "cross_entropy_gradient dense_input_gradient+relu_gradient dense_weight_gradient+adam "
                     "dense_bias_gradient dense_input_gradient+relu_gradient dense_weight_gradient+adam "
                     "dense_bias_gradient max_pool_gradient+conv_gradient adam adam adam adam");
}

Test(fusion, keeps_a_value_that_the_host_or_a_second_node_reads)
{
    AUTO(arena) arena = arena_new();
    for (int second_reader = 0; second_reader < 2; second_reader++) {
        struct graph *graph = net_new(arena, "layers: [dense: 3, relu, dense: 2]", SHAPE(4), true).graph;
        struct value *hidden = graph->nodes[2]->out[0];
        if (second_reader)
            add_build(graph, "twice", hidden, hidden);
        else
            hidden->role = VALUE_OUTPUT;
        cr_assert(strstr(describe_calls(graph), " dense relu dense "));
    }
}

Test(fusion, does_not_move_an_update_above_a_reader_of_the_parameter)
{
    AUTO(arena) arena = arena_new();
    struct graph *graph = net_new(arena, "layers: [dense: 2]\noptimizer: sgd", SHAPE(4), true).graph;
    cr_assert(strstr(describe_calls(graph), "dense_weight_gradient+sgd"));

    struct value *weight = graph->nodes[2]->in[1];
    add_build(graph, "reader", weight, weight);
    struct node **last = &graph->nodes[graph->n_nodes - 3], *reader = last[2]; /* two updates, and then the reader */
    memmove(last + 1, last, 2 * sizeof *last);
    last[0] = reader;
    cr_assert(strstr(describe_calls(graph), "dense_weight_gradient dense_bias_gradient add sgd sgd"));
}

static void check_random_plans(size_t (*plan)(struct slot *, size_t), size_t least_bytes, size_t sizes)
{
    uint64_t seed = 1;
    for (int round = 0; round < 200; round++) {
        struct slot slots[40];
        for (size_t i = 0; i < COUNT(slots); i++) {
            slots[i].bytes = least_bytes + test_random(&seed) % sizes;
            slots[i].first_use = test_random(&seed) % 30;
            slots[i].last_use = slots[i].first_use + test_random(&seed) % 6;
        }
        size_t peak = plan(slots, COUNT(slots)), faults = 0;
        for (const struct slot *a = slots; a < slots + COUNT(slots); a++) {
            faults += a->offset % TENSOR_ALIGNMENT != 0 || a->offset + a->bytes > peak;
            for (const struct slot *b = slots; b < a; b++)
                faults += MAX(a->first_use, b->first_use) <= MIN(a->last_use, b->last_use) &&
                          MAX(a->offset, b->offset) < MIN(a->offset + a->bytes, b->offset + b->bytes);
        }
        cr_assert_eq(faults, 0, "in round %d", round);
    }
}

Test(plan, slots_that_are_live_together_never_share_a_byte)
{
    check_random_plans(plan_offsets, 0, 1000);
    check_random_plans(plan_offsets_for_threads, 0, 1000);
    check_random_plans(plan_offsets_for_threads, 900, 2); /* so few sizes that they are often kept apart */
}

Test(plan, a_chain_of_any_length_needs_only_two_slots)
{
    struct slot slots[50];
    for (size_t i = 0; i < COUNT(slots); i++)
        slots[i] = (struct slot){ .bytes = 1000, .first_use = i, .last_use = i + 1 };
    cr_assert_eq(plan_offsets(slots, COUNT(slots)), 2 * 1024);
}

Test(plan, for_threads_a_slot_keeps_out_of_a_larger_ones_bytes_unless_that_costs_over_an_eighth)
{
    struct slot slots[] = { { .bytes = 8192 }, { 1024, 1, 1, 0 }, { 1024, 2, 2, 0 } };
    cr_assert_eq(plan_offsets_for_threads(slots, COUNT(slots)), 8192 + 1024);
    cr_assert(slots[1].offset == 8192 && slots[2].offset == 8192);
    slots[0].bytes = 4096;
    cr_assert_eq(plan_offsets_for_threads(slots, COUNT(slots)), 4096);
    cr_assert(slots[1].offset == 0 && slots[2].offset == 0);
}

enum copy { INPUTS_TO_DEVICE, ALL_TO_HOST };

static void copy_lasting(const struct program *program, const struct plain *plain, enum copy copy)
{
    for (size_t i = 0; i < plain->graph->n_values; i++) {
        const struct value *value = plain->graph->values[i];
        if (copy == ALL_TO_HOST && value->role != VALUE_TEMPORARY)
            CHECK_OK(program_read(program, value, plain->data[i]));
        else if (value->role == VALUE_INPUT)
            CHECK_OK(program_write(program, value, plain->data[i]));
    }
}

/* The judge's graph is neither simplified nor fused nor planned. Both have the same values in the same order. */
static void check_program(struct device *device, int number)
{
    AUTO(arena) arena = arena_new();
    struct net net = net_awkward(arena, number, true), judge = net_awkward(arena, number, false);
    uint64_t seed = number;
    struct plain expected = plain_new(arena, judge.graph, &seed), got = plain_new(arena, net.graph, &seed);
    AUTO(session) session = session_new(device);
    struct program *program;
    CHECK_OK(session_compile(session, net.graph, &program));
    CHECK_OK(session_reserve(session, seed));
    copy_lasting(program, &expected, ALL_TO_HOST);

    for (int64_t step = 1; step <= 3; step++) {
        plain_feed(&expected, &judge, step, &seed);
        copy_lasting(program, &expected, INPUTS_TO_DEVICE);
        CHECK_OK(program_run(program));
        plain_run(&expected);
    }
    copy_lasting(program, &got, ALL_TO_HOST);
    const char *where = arena_printf(arena, "%s, %s", device->description, net.text);
    for (size_t i = 0; i < net.graph->n_values; i++)
        if (net.graph->values[i]->role != VALUE_TEMPORARY)
            check_close(net.graph->values[i], got.data[i], expected.data[i], 1e-3, where);
}

Test(program, trains_as_its_graph_does_op_by_op_at_every_width)
{
    for (size_t width = 0; simd_available(width); width++) {
        AUTO(device) device = eager_cpu(3, simd_available(width)->name);
        for (int number = 0; number < 2 * NET_KINDS; number++)
            check_program(device, number);
    }
}

Test(session, refuses_two_graphs_that_disagree_about_a_name)
{
    AUTO(arena) arena = arena_new();
    AUTO(device) device = host_reference_device();
    AUTO(session) session = session_new(device);
    struct program *program;
    CHECK_OK(session_compile(session, net_new(arena, "layers: [dense: 2]", SHAPE(4), true).graph, &program));
    CHECK_ERR(session_compile(session, net_new(arena, "layers: [dense: 3]", SHAPE(4), true).graph, &program),
              ERR_INTERNAL, "two different values are called dense1.weight");
}
