#include "train/trainer.h"

#include <inttypes.h>

#include "base/text.h"
#include "formats/safetensors.h"
#include "graph/random.h"

#define PROGRAM_BYTES (8 * MIB) /* code, stacks and graphs, generously */

static int64_t padded_rows(const struct phase *phase)
{
    return round_up(phase->samples, phase->batch_size);
}

static int32_t *new_order(struct arena *arena, const struct phase *phase)
{
    int32_t *order = ARENA_NEW(arena, int32_t, padded_rows(phase));
    for (int64_t i = 0; i < padded_rows(phase); i++)
        order[i] = i < phase->samples ? (int32_t)i : -1;
    return order;
}

/* Counts what saving will need too, so that a run cannot train for a day and then die with its result. */
static struct err *check_memory(const struct trainer *trainer, const struct device *device, int64_t available)
{
    int64_t orders = (padded_rows(&trainer->train) + padded_rows(&trainer->test)) * (int64_t)sizeof(int32_t);
    int64_t needed = PROGRAM_BYTES + orders + (int64_t)safetensors_memory(trainer->train.graph);
    if (device->on_host)
        needed += (int64_t)session_bytes(trainer->session);
    if (needed <= available)
        return NULL;
    return err_new(ERR_INVALID,
                   "the model and its data need %s of memory, but this process may use only %s; use a "
                   "smaller batch_size or model, or give the job more memory",
                   text_from_bytes(trainer->arena, needed), text_from_bytes(trainer->arena, available));
}

static struct err *load(struct trainer *trainer, struct dataset *train, struct dataset *test)
{
    float rate = (float)trainer->model->learning_rate;
    TRY(session_reserve(trainer->session, trainer->model->seed));
    TRY(program_write(trainer->train.program, trainer->train.learning_rate, &rate));
    TRY(phase_load(&trainer->train, train));
    TRY(phase_load(&trainer->test, test));
    trainer->order = new_order(trainer->arena, &trainer->train);
    trainer->test_order = new_order(trainer->arena, &trainer->test);
    trainer->steps_per_epoch = divide_up(train->samples, trainer->train.batch_size);
    return NULL;
}

struct err *trainer_new(const struct model *model, const char *data_folder, struct device *device, int64_t host_memory,
                        struct trainer **out)
{
    AUTO(dataset) train = NULL;
    AUTO(dataset) test = NULL;
    TRY(dataset_open(data_folder, &model->train, &train));
    TRY(dataset_open(data_folder, &model->test, &test));
    TRY(dataset_check_alike(train, test));

    struct arena *arena = arena_new();
    AUTO(trainer) trainer = ARENA_NEW(arena, struct trainer, 1);
    *trainer = (struct trainer){ .arena = arena, .model = model, .session = session_new(device) };
    TRY(phase_compile(arena, trainer->session, model, train, PHASE_TRAIN, &trainer->train));
    TRY(phase_compile(arena, trainer->session, model, test, PHASE_TEST, &trainer->test));
    TRY(check_memory(trainer, device, host_memory));
    TRY(load(trainer, train, test));
    *out = TAKE(trainer);
    return NULL;
}

void trainer_free(struct trainer *trainer)
{
    session_free(trainer->session);
    arena_free(trainer->arena);
}

/* Fisher and Yates's shuffle, from the inside out, so that it does not depend on the order before. */
static void shuffle(int32_t *order, int64_t count, uint64_t key)
{
    for (int64_t i = 0; i < count; i++) {
        int64_t j = (int64_t)(random_at(key, i) % (i + 1));
        order[i] = order[j];
        order[j] = (int32_t)i;
    }
}

struct err *trainer_step(struct trainer *trainer)
{
    int64_t epoch = trainer->steps / trainer->steps_per_epoch, batch = trainer->steps % trainer->steps_per_epoch;
    if (batch == 0)
        shuffle(trainer->order, trainer->train.samples, random_at(random_key(trainer->model->seed, "/order"), epoch));
    return phase_run(&trainer->train, trainer->order + batch * trainer->train.batch_size, ++trainer->steps);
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
    for (int64_t first = 0; first < trainer->test.samples; first += trainer->test.batch_size)
        TRY(phase_run(&trainer->test, trainer->test_order + first, trainer->steps));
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
