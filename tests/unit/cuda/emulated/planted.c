/* Faults planted in the real device, which the check before training must blame on the right op. The emulator's own
 * tests plant those that it catches itself. */
#include "../rig.h"
#include "cuda/table.h"
#include "train/self_check.h"
#include "train/trainer.h"

static const struct cuda_kernel *sound;

/* As a wrong leading dimension would, it reads the weight's rows from the wrong places. */
static void with_short_rows(struct card *card, const struct call *call)
{
    struct call wrong = *call;
    wrong.stages[0].in[1].shape.dims[1]--;
    wrong.stages[0].in[0].shape.dims[1]--;
    sound->launch(card, &wrong);
}

static void with_a_wait(struct card *card, const struct call *call)
{
    sound->launch(card, call);
    CUDA(card, cudaStreamSynchronize, card->lane->stream);
}

static void doing_nothing(struct card *card, const struct call *call)
{
    (void)card, (void)call;
}

static void writing_zeros(struct card *card, const struct call *call)
{
    const struct tensor *out = &call_last(call)->out[call_last(call)->n_out - 1];
    sound->launch(card, call);
    CUDA(card, cudaMemsetAsync, out->data, 0, tensor_bytes(out), card->lane->stream);
}

static struct err *check_with_fault(const char *op, launcher *fault)
{
    AUTO(arena) arena = arena_new();
    write_idx(arena, "xs", SHAPE(9, 4, 4), 256);
    write_idx(arena, "ys", SHAPE(9), 3);
    struct model model;
    CHECK_OK(parse_model(arena, DATA_YAML "layers: [conv: {filters: 4, size: 3}, batch_norm, dense: 8, dense: 5000]",
                         &model));

    AUTO(device) card = given_card(PRECISION_AUTO);
    const struct kernel *table[128] = { 0 };
    struct cuda_kernel planted;
    for (size_t i = 0; (table[i] = card->kernels[i]); i++)
        if (strcmp(table[i]->ops[0], op) == 0) {
            planted = *(sound = (const struct cuda_kernel *)table[i]);
            planted.launch = fault;
            table[i] = &planted.kernel;
        }
    card->kernels = table;
    AUTO(trainer) trainer = NULL;
    CHECK_OK(trainer_plan(&model, test_folder(), card, GIB, &trainer));
    return self_check(&model, &trainer->dataset->parts[PART_TRAIN], card);
}

Test(planted, a_sound_card_passes_and_a_wrong_one_is_stopped_at_the_op)
{
    CHECK_OK(check_with_fault("none", NULL));
    CHECK_ERR(check_with_fault("dense_input_gradient", with_short_rows), ERR_INTERNAL,
              "the op dense_input_gradient of dense2");
    CHECK_ERR(check_with_fault("cross_entropy", writing_zeros), ERR_INTERNAL, "the op cross_entropy of loss");
    CHECK_ERR(check_with_fault("batch_norm_frozen", doing_nothing), ERR_INTERNAL,
              "the op batch_norm_frozen of batch_norm1");
    CHECK_ERR(check_with_fault("conv_gradient", with_a_wait), ERR_INTERNAL,
              "the op conv_gradient of conv1: conv_gradient: the GPU failed: cudaStreamSynchronize");
}

Test(planted, a_card_with_no_room_left_for_the_check_still_trains)
{
    AUTO(device) empty = given_card(PRECISION_AUTO);
    emulator_card.memory = 2 * (emulator_card.memory - empty->memory_bytes) + 100 * KIB;
    CHECK_OK(check_with_fault("none", NULL));
}
