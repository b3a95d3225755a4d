#include "train/train.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "capacity/capacity.h"
#include "train/devices.h"
#include "train/options.h"
#include "train/summary.h"

static volatile sig_atomic_t stop_asked;

static void ask_to_stop(int signal)
{
    (void)signal;
    stop_asked = 1;
}

/* A signal may come twice, from a supervisor and through the process group, so a second one is no more urgent. And a
 * reader of the log that goes away must not cost the model. */
static void handle_signals(void)
{
    struct sigaction action = { .sa_handler = ask_to_stop, .sa_flags = SA_RESTART };
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGINT, &action, NULL);
    signal(SIGPIPE, SIG_IGN);
}

static struct err *prepare_out(const char *folder)
{
    TRY(file_make_folders(folder, 0755));
    if (access(folder, W_OK | X_OK) != 0)
        return err_new(ERR_INVALID, "cannot write the results to %s (%m); choose another folder with --out", folder);
    return NULL;
}

static void log_plan(struct arena *arena, const struct trainer *trainer, const struct device *device)
{
    const struct model *model = trainer->model;
    printf("data: %s\n", dataset_describe(arena, trainer->dataset));
    if (trainer->train.feed->streams)
        printf("the training data streams from disk\n");
    for (size_t i = 0; i < model->n_layers; i++)
        printf("  %-12s -> %s\n", model->layers[i].name, shape_text(arena, &trainer->train.layer_outputs[i]));
    printf("model: %" PRId64 " parameters; %s, learning rate %g, batch size %" PRId64 ", seed %" PRId64 "\n",
           trainer_parameters(trainer), model->optimizer.form->name, model->learning_rate, model->batch_size,
           model->seed);
    printf("device: %s, with %s of tensors and data\n", device->description,
           text_from_bytes(arena, (int64_t)session_bytes(trainer->session)));
}

/* The summary goes last, so whoever sees it can rely on the model. */
static struct err *save(struct arena *arena, const char *folder, const struct trainer *trainer,
                        const struct device *device, const struct outcome *outcome)
{
    const char *weights = arena_printf(arena, "%s/model.safetensors", folder);
    TRY(trainer_save(trainer, weights));
    TRY(summary_save(arena_printf(arena, "%s/summary.json", folder), trainer, device, outcome));
    printf("trained on %" PRId64 " samples in %.2f s (%.0f samples/s); wrote %s and summary.json\n", outcome->samples,
           outcome->seconds, (double)outcome->samples / outcome->seconds, weights);
    return NULL;
}

struct err *train_command(struct arena *arena, const char *const *arguments)
{
    struct model model;
    TRY(options_load_model(arena, arguments[0], &model));
    AUTO(device) device = NULL;
    TRY(devices_open(&device));
    TRY(prepare_out(options_out_folder()));
    AUTO(trainer) trainer = NULL;
    TRY(trainer_new(&model, options_data_folder(), device, capacity_memory_bytes(), &trainer));

    handle_signals(); /* until now there was nothing to save, and a signal simply ended the process */
    log_plan(arena, trainer, device);
    struct outcome outcome;
    TRY(loop_run(trainer, &stop_asked, stdout, &outcome));
    return save(arena, options_out_folder(), trainer, device, &outcome);
}
