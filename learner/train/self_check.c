#include "train/self_check.h"

#include "graph/random.h"
#include "train/devices.h"
#include "verify/verify.h"

enum { TABLE_ROWS = 3, BATCH_MIN = 2, BATCH_MAX = 4 };

/* Pixels and ids are random. What else the host writes goes 2, 1, 0, -1: as rows, three and one that pads; as the
 * step or the count of real rows, 2. */
static void *draw_integers(struct arena *arena, const struct value *value)
{
    void *data = arena_alloc(arena, tensor_bytes(&value->tensor), 1);
    for (int64_t i = 0; i < tensor_count(&value->tensor); i++) {
        int64_t drawn = (int64_t)(random_at(value->index, i) % (value->ids > 0 ? value->ids : 256));
        if (value->tensor.type == DTYPE_U8)
            ((uint8_t *)data)[i] = drawn;
        else if (value->tensor.type == DTYPE_I32)
            ((int32_t *)data)[i] = value->ids > 0 ? drawn : 2 - i;
        else
            ((int64_t *)data)[i] = 2 - i;
    }
    return data;
}

static struct err *check_graph(const struct graph *graph, struct device *device, struct device *cpu)
{
    void **integers = ARENA_NEW(graph->arena, void *, graph->n_values);
    for (size_t i = 0; i < graph->n_values; i++)
        if (graph->values[i]->role == VALUE_INPUT && graph->values[i]->tensor.type != DTYPE_F32)
            integers[i] = draw_integers(graph->arena, graph->values[i]);
    return verify_graph(graph, integers, 0, device, cpu);
}

static struct err *check_phase(const struct model *model, const struct samples *samples, enum phase_kind kind,
                               struct device *device, struct device *cpu)
{
    AUTO(arena) arena = arena_new();
    AUTO(session) session = session_new(device);
    __attribute__((cleanup(phase_release))) struct phase phase = { 0 };
    TRY(phase_compile(arena, session, model, samples, kind, false, &phase));
    return check_graph(phase.graph, device, cpu);
}

struct err *self_check(const struct model *model, const struct samples *samples, struct device *device)
{
    if (device->on_host)
        return NULL;
    struct model small = *model;
    small.batch_size = MAX(MIN(model->batch_size, BATCH_MAX), BATCH_MIN);
    small.data.streaming = DATA_STREAM_AUTO;
    struct samples few = *samples;
    few.count = TABLE_ROWS;
    AUTO(device) cpu = NULL;
    TRY(devices_open_cpu(&cpu));
    AUTO(err) fault = check_phase(&small, &few, PHASE_TRAIN, device, cpu);
    fault = fault ?: check_phase(&small, &few, PHASE_TEST, device, cpu);
    if (!err_is(fault, ERR_INTERNAL))
        return TAKE(fault);
    return err_new(ERR_INTERNAL,
                   "%s failed its check against the CPU at %s; try another card or driver, or use --device cpu",
                   device->description, fault->message);
}
