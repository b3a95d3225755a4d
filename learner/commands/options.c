#include "commands/options.h"

#include <stdlib.h>

#include "base/text.h"
#include "commands/commands.h"
#include "ops/dense.h"
#include "train/devices.h"

enum { CHECKPOINT_SECONDS = 60, CHECKPOINT_SECONDS_MAX = 1000 * 1000 };
enum { STALENESS_MAX = 1000, WAIT_SECONDS_MAX = 24 * 60 * 60, LOCAL_TASKS_MAX = 64 /* of each role */ };
enum { TEXT_LENGTH_MAX = 1000 * 1000 * 1000 };

struct options options = {
    .learning_rate = -1,
    .batch_size = -1,
    .train_steps = -1,
    .epochs = -1,
    .hidden_units = -1,
    .seed = -1,
    .keeping = { .every_seconds = -1 },
    .writing = { .length = WRITING_LENGTH, .temperature = 1 },
    .words = { .task_index = -1 },
    .cluster = { .max_staleness = 4, .join_seconds = 300, .silence_seconds = 30 },
    .workers = 2,
};

// clang-format off
#define DATA_FLAG \
    { "data", "DIR", "Where the data files are (default: $DATA_DIR, or else here)", .text = &options.data }
#define BATCH_FLAG \
    { "batch_size", "N", "Samples in a step", .integer = &options.batch_size, .min = 1, .max = MODEL_BATCH_MAX }
#define HIDDEN_FLAG \
    { "hidden_units", "N", "The units of every dense layer but the last", .integer = &options.hidden_units, .min = 1, \
      .max = DENSE_UNITS_MAX }
#define TRAINING_FLAGS \
    DATA_FLAG, \
    { "out", "DIR", "Where the results go (default: $RESULT_DIR, or else here)", .text = &options.out }, \
    { "checkpoint_dir", "DIR", "Where to save checkpoints and resume from (default: within $CHECKPOINT_DIR)", \
      .text = &options.keeping.folder }, \
    { "save_checkpoint_secs", "X", "Seconds between checkpoints (default: 60; 0 for none by time)", \
      .number = &options.keeping.every_seconds, .max = CHECKPOINT_SECONDS_MAX }, \
    { "save_checkpoint_steps", "N", "Also save a checkpoint every N steps", .integer = &options.keeping.every_steps, \
      .max = MODEL_STEPS_MAX }, \
    { "init_from", "PATH", "Start from the weights in a results folder or a safetensors file", \
      .text = &options.init_from }, \
    BATCH_FLAG, \
    { "learning_rate", "X", "The optimizer's step size", .number = &options.learning_rate, .min = MODEL_RATE_MIN, \
      .max = MODEL_RATE_MAX }, \
    { "epochs", "N", "Stop after N passes over the data", .integer = &options.epochs, .min = 1, \
      .max = MODEL_EPOCHS_MAX }, \
    { "train_steps", "N", "Stop after N steps; 0 trains until stopped", .integer = &options.train_steps, \
      .max = MODEL_STEPS_MAX }, \
    HIDDEN_FLAG, \
    { "seed", "N", "Decides the first weights, the order of the data, and dropout", .integer = &options.seed, \
      .max = MODEL_SEED_MAX }, \
    DEVICE_FLAGS, \
    GPU_COUNT_FLAG, \
    { "sync_replicas", NULL, "Have parameter servers apply all workers' gradients as one step", \
      .on = &options.cluster.sync_replicas }, \
    { "max_staleness", "N", "Without that, how many steps a worker may be ahead of the slowest (default: 4)", \
      .integer = &options.cluster.max_staleness, .max = STALENESS_MAX }, \
    { "join_secs", "X", "How long a member of a cluster waits for the others (default: 300)", \
      .number = &options.cluster.join_seconds, .min = 1, .max = WAIT_SECONDS_MAX }, \
    { "silence_secs", "X", "After how long a member that says nothing is lost (default: 30)", \
      .number = &options.cluster.silence_seconds, .min = 1, .max = WAIT_SECONDS_MAX }
// clang-format on

const struct flag train_flags[] = {
    TRAINING_FLAGS,
    { "worker_hosts", "HOST:PORT,...",
      "A cluster's workers, of which the first is the chief (default: from $TF_CONFIG)",
      .text = &options.words.worker_hosts },
    { "ps_hosts", "HOST:PORT,...", "Its parameter servers; with none, the workers use all-reduce",
      .text = &options.words.ps_hosts },
    { "job_name", "ROLE", "What this process is in it: worker or ps", .text = &options.words.job_name },
    { "task_index", "N", "Which of them it is, from 0", .integer = &options.words.task_index,
      .max = CLUSTER_TASKS_MAX - 1 },
    { 0 },
};

const struct flag cluster_flags[] = {
    { "num_workers", "N", "Processes that train, each on batch_size samples a step (default: 2)",
      .integer = &options.workers, .min = 1, .max = LOCAL_TASKS_MAX },
    { "num_parameter_servers", "N", "Processes that hold the weights (default: 0, for all-reduce)",
      .integer = &options.servers, .max = LOCAL_TASKS_MAX },
    TRAINING_FLAGS,
    { 0 },
};

const struct flag check_flags[] = { DATA_FLAG, BATCH_FLAG, HIDDEN_FLAG, DEVICE_FLAGS, { 0 } };

const struct flag evaluate_flags[] = {
    DATA_FLAG,
    { "model", "FILE", "A model file to use in place of the saved one, such as one with other `test` data",
      .text = &options.model_file },
    BATCH_FLAG,
    DEVICE_FLAGS,
    { 0 },
};

const struct flag predict_flags[] = {
    { "input", "PATH,...", "Another way to name the samples", .text = &options.input },
    { "outputs", NULL, "Also print the model's raw outputs", .on = &options.outputs },
    BATCH_FLAG,
    { "prompt", "TEXT", "For a model of text: what to continue", .text = &options.writing.prompt },
    { "length", "N", "Characters to add (default: 500)", .integer = &options.writing.length, .max = TEXT_LENGTH_MAX },
    { "temperature", "X", "Higher is bolder, and 0 always takes the likeliest character (default: 1)",
      .number = &options.writing.temperature, .max = WRITING_TEMPERATURE_MAX },
    { "seed", "N", "Decides the characters that are drawn (default: 0)", .integer = &options.seed,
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
    return folder_or(options.data, "DATA_DIR");
}

const char *options_out_folder(void)
{
    return folder_or(options.out, "RESULT_DIR");
}

struct keeping options_keeping(struct arena *arena)
{
    struct keeping keeping = options.keeping;
    keeping.shared = !keeping.folder && !text_empty(getenv("CHECKPOINT_DIR"));
    if (keeping.shared)
        keeping.folder = getenv("CHECKPOINT_DIR");
    /* Whoever says how often to save wants checkpoints, and gets them even without a folder. */
    if (!keeping.folder && (keeping.every_seconds > 0 || keeping.every_steps > 0))
        keeping.folder = arena_printf(arena, "%s/checkpoints", options_out_folder());
    if (text_empty(keeping.folder))
        keeping.folder = NULL;
    if (keeping.every_seconds < 0)
        keeping.every_seconds = CHECKPOINT_SECONDS;
    return keeping;
}

struct err *options_apply(struct model *model)
{
    if (options.learning_rate >= 0)
        model->learning_rate = options.learning_rate;
    if (options.batch_size >= 0)
        model->batch_size = options.batch_size;
    if (options.seed >= 0)
        model->seed = options.seed;
    if (options.epochs >= 0 || options.train_steps >= 0) { /* either flag replaces both of the file's limits */
        model->epochs = MAX(options.epochs, 0);
        model->train_steps = MAX(options.train_steps, 0);
    }
    return options.hidden_units >= 0 ? model_set_hidden_units(model, options.hidden_units) : NULL;
}

struct err *options_load_model(struct arena *arena, const char *path, struct model *model)
{
    const struct yml *root;
    TRY(yml_load(arena, path, &root));
    TRY(model_read(arena, root, model));
    return options_apply(model);
}
