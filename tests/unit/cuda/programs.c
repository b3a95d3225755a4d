/* Whole steps, where lanes, merged launches and the memory plan meet. */
#include "device/host.h"
#include "rig.h"

enum { STEPS = 3 };

static void train(struct run *run, const struct net *net, struct device *device)
{
    CHECK_OK(run_start(run, net, device));
    for (int step = 1; step <= STEPS; step++)
        CHECK_OK(run_step(run, step));
    CHECK_OK(run_fetch(run));
}

static void check_alike(const struct net *net, struct device *device, struct device *judge, double tolerance)
{
    AUTO_RUN got, expected;
    train(&expected, net, judge);
    train(&got, net, device);
    for (size_t i = 0; i < net->graph->n_values; i++)
        if (net->graph->values[i]->role != VALUE_TEMPORARY)
            check_close(net->graph->values[i], got.plain.data[i], expected.plain.data[i], tolerance, net->text);
}

Test(programs, train_as_the_reference_loops_do)
{
    AUTO(device) card = given_card(PRECISION_FP32);
    AUTO(device) reference = host_reference_device();
    for (int number = 0; number < NET_KINDS; number++) {
        AUTO(arena) arena = arena_new();
        struct net net = net_awkward(arena, number, true);
        check_alike(&net, card, reference, 1e-3);
    }
}

Test(programs, and_with_more_parameters_than_one_launch_updates)
{
    AUTO(device) card = given_card(PRECISION_FP32);
    AUTO(device) reference = host_reference_device();
    AUTO(arena) arena = arena_new();
    const char *text = "layers: [repeat: {times: 45, layers: [residual: [tanh, dense: 4]]}, dense: 2]\n"
                       "batch_size: 3\nclip_norm: 0.1\noptimizer: {sgd: 0.5}";
    struct net net = net_new(arena, text, SHAPE(4), true);
    check_alike(&net, card, reference, 1e-3);
}

static const struct device_ops *card_ops;

static struct err *run_one_by_one(struct device *device, const struct call *calls, size_t count)
{
    for (size_t i = 0; i < count; i++)
        TRY(card_ops->run(device, &calls[i], 1));
    return NULL;
}

Test(programs, give_the_same_bits_side_by_side_as_one_by_one_however_tightly_memory_is_reused)
{
    AUTO(device) card = given_card(PRECISION_AUTO);
    static struct device_ops ops;
    AUTO(device) serial = given_card(PRECISION_AUTO);
    ops = *(card_ops = serial->ops);
    ops.run = run_one_by_one;
    serial->ops = &ops;
    for (int number = NET_KINDS; number < 2 * NET_KINDS; number++) {
        AUTO(arena) arena = arena_new();
        struct net net = net_awkward(arena, number, true);
        card->calls_in_flight = number % 2 ? serial->calls_in_flight : 0;
#ifdef EMULATED
        emulator_seed(number);
#endif
        check_alike(&net, card, serial, 0);
    }
}

/* The largest change that a precision makes to a weight. */
static double error_of(enum precision precision, const struct net *net, const struct run *exact)
{
    AUTO(device) card = given_card(precision);
    AUTO_RUN run;
    train(&run, net, card);
    double error = 0;
    for (size_t i = 0; i < net->graph->n_values; i++) {
        const float *got = run.plain.data[i], *expected = exact->plain.data[i];
        for (int64_t j = 0;
             net->graph->values[i]->role == VALUE_PARAMETER && j < tensor_count(&net->graph->values[i]->tensor); j++)
            error = MAX(error, MAX(got[j] - expected[j], expected[j] - got[j]));
    }
    return error;
}

Test(programs, each_precision_rounds_more_than_the_one_before_and_all_stay_close)
{
    AUTO(device) capable = given_card(PRECISION_TF32);
    if (!capable)
        cr_skip_test("this card has only fp32");
    AUTO(arena) arena = arena_new();
    AUTO(device) reference = host_reference_device();
    struct net net = net_new(
        arena,
        "layers: [conv: {filters: 8, size: 3}, tanh, dense: 128, tanh, dense: 8]\nbatch_size: 32\noptimizer: sgd",
        SHAPE(4, 4, 8), true);
    AUTO_RUN exact;
    train(&exact, &net, reference);
    double fp32 = error_of(PRECISION_FP32, &net, &exact), tf32 = error_of(PRECISION_TF32, &net, &exact);
    double bf16 = error_of(PRECISION_BF16, &net, &exact);
    cr_assert(fp32 < 1e-6 && 4 * fp32 < tf32 && 2 * tf32 < bf16 && bf16 < 1e-3, "%g, %g and %g", fp32, tf32, bf16);
}
