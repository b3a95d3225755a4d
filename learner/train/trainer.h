/* A model on a device with its data, ready to take steps. It logs nothing and decides nothing about when to stop. */
#pragma once

#include "train/phase.h"

struct trainer {
    struct arena *arena;
    const struct model *model;
    struct dataset *dataset;
    struct session *session;
    struct phase train, test;
    int64_t steps, steps_per_epoch; /* a step's batch follows from the seed and `steps` alone */
};

/* Finds every fault of the model and the data that can be found before step one, including that they need more than
 * `host_memory` bytes. Borrows `model` and `device`. */
MUST_USE struct err *trainer_new(const struct model *model, const char *data_folder, struct device *device,
                                 int64_t host_memory, struct trainer **trainer);
void trainer_free(struct trainer *trainer);
DEFINE_AUTO(trainer)

/* Allocates nothing, and does not wait for the device. */
MUST_USE struct err *trainer_step(struct trainer *trainer);
/* The totals of the steps since the last call. ERR_INVALID, naming the step, if a loss was not finite. */
MUST_USE struct err *trainer_take_tally(const struct trainer *trainer, struct tally *tally);
/* The totals over the test data, with the same check. */
MUST_USE struct err *trainer_test(const struct trainer *trainer, struct tally *tally);
MUST_USE struct err *trainer_save(const struct trainer *trainer, const char *path);
int64_t trainer_parameters(const struct trainer *trainer);
