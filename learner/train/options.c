#include "train/options.h"

#include <stdlib.h>
#include <string.h>

#include "base/flags.h"
#include "base/text.h"
#include "cpu/cpu.h"
#include "ops/dense.h"

static const struct flag *flags_of(struct arena *arena, struct options *o)
{
    const struct flag flags[] = {
        { "data", "DIR", "Where the data files are (default: $DATA_DIR, or else here)", .text = &o->data },
        { "out", "DIR", "Where the results go (default: $RESULT_DIR, or else here)", .text = &o->out },
        { "batch_size", "N", "Samples in a step", .integer = &o->batch_size, .min = 1, .max = MODEL_BATCH_MAX },
        { "learning_rate", "X", "The optimizer's step size", .number = &o->learning_rate, .min = MODEL_RATE_MIN,
          .max = MODEL_RATE_MAX },
        { "epochs", "N", "Stop after N passes over the data", .integer = &o->epochs, .min = 1,
          .max = MODEL_EPOCHS_MAX },
        { "train_steps", "N", "Stop after N steps; 0 trains until stopped", .integer = &o->train_steps,
          .max = MODEL_STEPS_MAX },
        { "hidden_units", "N", "The units of every dense layer but the last", .integer = &o->hidden_units, .min = 1,
          .max = DENSE_UNITS_MAX },
        { "seed", "N", "Decides the first weights, the order of the data, and dropout", .integer = &o->seed,
          .max = MODEL_SEED_MAX },
        { "threads", "N", "Threads to use (default: the CPUs that this process may use)", .integer = &o->threads,
          .min = 1, .max = CPU_THREADS_MAX },
        { "device", "NAME", "auto (the default), cpu, or reference (slow, plain loops)", .text = &o->device },
        { "simd", "NAME", "avx512, avx2 or portable (default: the widest that the CPU has)", .text = &o->simd },
        { 0 },
    };
    return memcpy(ARENA_NEW(arena, struct flag, COUNT(flags)), flags, sizeof flags);
}

static const char *folder_or(const char *given, const char *variable)
{
    if (!text_empty(given))
        return given;
    return text_empty(getenv(variable)) ? "." : getenv(variable);
}

struct err *options_parse(struct arena *arena, int argc, char *const *argv, struct options *options)
{
    *options = (struct options){
        .device = "auto",
        .learning_rate = -1,
        .batch_size = -1,
        .train_steps = -1,
        .epochs = -1,
        .hidden_units = -1,
        .seed = -1,
    };
    struct words words;
    TRY(flags_parse(arena, flags_of(arena, options), argc, argv, &words));
    options->help = words.help;
    if (options->help)
        return NULL;
    if (words.count != 1)
        return err_new(ERR_INVALID,
                       "train takes one model file, as in `ffdl-learner train model.yml`, but was given %zu",
                       words.count);
    options->model_path = words.items[0];
    options->data = folder_or(options->data, "DATA_DIR");
    options->out = folder_or(options->out, "RESULT_DIR");
    return NULL;
}

void options_print_help(FILE *to)
{
    AUTO(arena) scratch = arena_new();
    fputs("Usage: ffdl-learner train MODEL [FLAG...]\n\n"
          "Trains the model that the YAML file MODEL describes, and writes model.safetensors and summary.json.\n"
          "A flag wins over the file. SIGTERM or Ctrl-C ends training early, and still writes both.\n\n",
          to);
    flags_print(flags_of(scratch, &(struct options){ 0 }), to);
}

struct err *options_load_model(struct arena *arena, const struct options *options, struct model *model)
{
    const struct yml *root;
    TRY(yml_load(arena, options->model_path, &root));
    TRY(model_read(arena, root, model));
    if (options->learning_rate >= 0)
        model->learning_rate = options->learning_rate;
    if (options->batch_size >= 0)
        model->batch_size = options->batch_size;
    if (options->seed >= 0)
        model->seed = options->seed;
    if (options->epochs >= 0 || options->train_steps >= 0) { /* either flag replaces both of the file's limits */
        model->epochs = MAX(options->epochs, 0);
        model->train_steps = MAX(options->train_steps, 0);
    }
    return options->hidden_units >= 0 ? model_set_hidden_units(model, options->hidden_units) : NULL;
}
