#include "train/options.h"

#include <stdlib.h>

#include "base/text.h"
#include "ops/dense.h"
#include "train/devices.h"
#include "train/train.h"

/* A number that is negative was not given. */
static struct {
    const char *data, *out;
    double learning_rate;
    int64_t batch_size, train_steps, epochs, hidden_units, seed;
} given = {
    .learning_rate = -1,
    .batch_size = -1,
    .train_steps = -1,
    .epochs = -1,
    .hidden_units = -1,
    .seed = -1,
};

const struct flag train_flags[] = {
    { "data", "DIR", "Where the data files are (default: $DATA_DIR, or else here)", .text = &given.data },
    { "out", "DIR", "Where the results go (default: $RESULT_DIR, or else here)", .text = &given.out },
    { "batch_size", "N", "Samples in a step", .integer = &given.batch_size, .min = 1, .max = MODEL_BATCH_MAX },
    { "learning_rate", "X", "The optimizer's step size", .number = &given.learning_rate, .min = MODEL_RATE_MIN,
      .max = MODEL_RATE_MAX },
    { "epochs", "N", "Stop after N passes over the data", .integer = &given.epochs, .min = 1, .max = MODEL_EPOCHS_MAX },
    { "train_steps", "N", "Stop after N steps; 0 trains until stopped", .integer = &given.train_steps,
      .max = MODEL_STEPS_MAX },
    { "hidden_units", "N", "The units of every dense layer but the last", .integer = &given.hidden_units, .min = 1,
      .max = DENSE_UNITS_MAX },
    { "seed", "N", "Decides the first weights, the order of the data, and dropout", .integer = &given.seed,
      .max = MODEL_SEED_MAX },
    DEVICE_FLAGS,
    { 0 },
};

static const char *folder_or(const char *flag, const char *variable)
{
    if (!text_empty(flag))
        return flag;
    return text_empty(getenv(variable)) ? "." : getenv(variable);
}

const char *options_data_folder(void)
{
    return folder_or(given.data, "DATA_DIR");
}

const char *options_out_folder(void)
{
    return folder_or(given.out, "RESULT_DIR");
}

struct err *options_load_model(struct arena *arena, const char *path, struct model *model)
{
    const struct yml *root;
    TRY(yml_load(arena, path, &root));
    TRY(model_read(arena, root, model));
    if (given.learning_rate >= 0)
        model->learning_rate = given.learning_rate;
    if (given.batch_size >= 0)
        model->batch_size = given.batch_size;
    if (given.seed >= 0)
        model->seed = given.seed;
    if (given.epochs >= 0 || given.train_steps >= 0) { /* either flag replaces both of the file's limits */
        model->epochs = MAX(given.epochs, 0);
        model->train_steps = MAX(given.train_steps, 0);
    }
    return given.hidden_units >= 0 ? model_set_hidden_units(model, given.hidden_units) : NULL;
}
