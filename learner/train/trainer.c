#include "train/trainer.h"

#include <inttypes.h>

#include "base/text.h"
#include "formats/safetensors.h"

#define PROGRAM_BYTES (8 * MIB) /* code, stacks and graphs, generously */

static void release_phases(struct trainer *trainer)
{
    phase_release(&trainer->train);
    phase_release(&trainer->test);
    session_cleanup(&trainer->session);
}

static struct err *compile(struct trainer *trainer, struct device *device, bool tight)
{
    const struct samples *parts = trainer->dataset->parts;
    release_phases(trainer);
    struct session *session = trainer->session = session_new(device);
    TRY(phase_compile(trainer->arena, session, trainer->model, &parts[PART_TRAIN], PHASE_TRAIN, tight,
                      &trainer->train));
    return phase_compile(trainer->arena, session, trainer->model, &parts[PART_TEST], PHASE_TEST, tight, &trainer->test);
}

/* Counts what saving will need too, so that a run cannot train for a day and then die with its result. */
static int64_t host_bytes(const struct trainer *trainer, const struct device *device)
{
    int64_t feeds = feed_host_bytes(trainer->train.feed) + feed_host_bytes(trainer->test.feed);
    int64_t tensors = device->on_host ? (int64_t)session_bytes(trainer->session) : 0;
    return PROGRAM_BYTES + feeds + tensors + (int64_t)safetensors_memory(trainer->train.graph);
}

/* Streaming costs little, so the data stays whole only if that leaves a quarter of the memory free. */
static bool is_tight(const struct trainer *trainer, const struct device *device, int64_t host_memory)
{
    return host_bytes(trainer, device) > host_memory / 4 * 3 ||
           (!device->on_host && (int64_t)session_bytes(trainer->session) > device->memory_bytes / 4 * 3);
}

static struct err *check_memory(const struct trainer *trainer, int64_t needed, int64_t available)
{
    if (needed <= available)
        return NULL;
    return err_new(ERR_INVALID,
                   "the model and its data need %s of memory, but this process may use only %s; use a "
                   "smaller batch_size or model, or give the job more memory",
                   text_from_bytes(trainer->arena, needed), text_from_bytes(trainer->arena, available));
}

static struct err *load(struct trainer *trainer, int64_t spare_memory)
{
    float rate = (float)trainer->model->learning_rate;
    TRY(session_reserve(trainer->session, trainer->model->seed));
    TRY(program_write(trainer->train.program, trainer->train.learning_rate, &rate));
    TRY(feed_start(trainer->train.feed, trainer->train.program, &spare_memory));
    TRY(feed_start(trainer->test.feed, trainer->test.program, &spare_memory));
    trainer->steps_per_epoch = trainer->train.feed->batches;
    return NULL;
}

struct err *trainer_new(const struct model *model, const char *data_folder, struct device *device, int64_t host_memory,
                        struct trainer **out)
{
    struct arena *arena = arena_new();
    AUTO(trainer) trainer = ARENA_NEW(arena, struct trainer, 1);
    *trainer = (struct trainer){ .arena = arena, .model = model };
    TRY(dataset_open(&model->data, &(struct dataset_options){ .folder = data_folder }, &trainer->dataset));
    TRY(compile(trainer, device, false));
    if (is_tight(trainer, device, host_memory))
        TRY(compile(trainer, device, true));
    TRY(check_memory(trainer, host_bytes(trainer, device), host_memory));
    TRY(load(trainer, host_memory - host_bytes(trainer, device)));
    *out = TAKE(trainer);
    return NULL;
}

void trainer_free(struct trainer *trainer)
{
    release_phases(trainer);
    dataset_cleanup(&trainer->dataset);
    arena_free(trainer->arena);
}

struct err *trainer_step(struct trainer *trainer)
{
    trainer->steps++;
    return phase_run(&trainer->train, trainer->steps - 1, trainer->steps);
}

static struct err *take_finite_tally(const struct phase *phase, const char *when, struct tally *tally)
{
    TRY(phase_take_tally(phase, tally));
    if (tally->failed_step > 0)
        return err_new(ERR_INVALID, "the loss became NaN or infinite %s step %" PRId64 "; lower the learning_rate",
                       when, tally->failed_step);
    return NULL;
}

struct err *trainer_take_tally(const struct trainer *trainer, struct tally *tally)
{
    return take_finite_tally(&trainer->train, "at", tally);
}

struct err *trainer_test(const struct trainer *trainer, struct tally *tally)
{
    for (int64_t batch = 0; batch < trainer->test.feed->batches; batch++)
        TRY(phase_run(&trainer->test, batch, trainer->steps));
    return take_finite_tally(&trainer->test, "on the test data after", tally);
}

static struct err *fetch_parameter(const void *program, const struct value *parameter, void *to)
{
    return program_read(program, parameter, to);
}

struct err *trainer_save(const struct trainer *trainer, const char *path)
{
    return safetensors_save(path, trainer->train.graph, fetch_parameter, trainer->train.program);
}

int64_t trainer_parameters(const struct trainer *trainer)
{
    const struct graph *graph = trainer->train.graph;
    int64_t count = 0;
    for (size_t i = 0; i < graph->n_values; i++)
        count += graph->values[i]->role == VALUE_PARAMETER ? tensor_count(&graph->values[i]->tensor) : 0;
    return count;
}
