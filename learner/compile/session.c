#include "compile/session.h"

#include <assert.h>
#include <string.h>

#include "base/random.h"
#include "compile/fuse.h"
#include "compile/plan.h"
#include "graph/walk.h"

struct lasting {
    const struct value *value; /* the first of its name */
    size_t offset;
};

/* The block holds the lasting values, and then the temporaries. */
struct session {
    struct arena *arena;
    struct device *device;
    struct lasting *lasting;
    size_t n_lasting;
    struct program **programs;
    size_t n_programs;
    size_t lasting_bytes, temporary_bytes;
    char *memory;
};

struct program {
    struct session *session;
    struct calls calls;
    size_t *lasting_offsets; /* for each value of the graph */
    struct slot *slots;      /* for each value of the graph, and then for each call's workspace */
    struct slot *workspaces;
};

struct session *session_new(struct device *device)
{
    struct arena *arena = arena_new();
    struct session *session = ARENA_NEW(arena, struct session, 1);
    *session = (struct session){ .arena = arena, .device = device };
    return session;
}

void session_free(struct session *session)
{
    if (session->memory)
        session->device->ops->release(session->device, session->memory, session_bytes(session));
    arena_free(session->arena);
}

size_t session_bytes(const struct session *session)
{
    return session->lasting_bytes + session->temporary_bytes;
}

static struct err *place_lasting(struct session *session, const struct value *value, size_t *offset)
{
    for (size_t i = 0; i < session->n_lasting; i++) {
        const struct value *known = session->lasting[i].value;
        if (strcmp(known->name, value->name) != 0)
            continue;
        if (known->tensor.type != value->tensor.type || !shape_equal(&known->tensor.shape, &value->tensor.shape))
            return err_new(ERR_INTERNAL, "two different values are called %s", value->name);
        *offset = session->lasting[i].offset;
        return NULL;
    }
    *offset = session->lasting_bytes;
    *ARENA_PUSH(session->arena, session->lasting, session->n_lasting) = (struct lasting){ value, *offset };
    session->lasting_bytes += round_up((int64_t)tensor_bytes(&value->tensor), TENSOR_ALIGNMENT);
    return NULL;
}

static void note_use(struct program *program, const struct value *value, size_t time)
{
    struct slot *slot = &program->slots[value->index];
    if (value->role != VALUE_TEMPORARY)
        return;
    if (slot->bytes == 0)
        *slot = (struct slot){ .bytes = tensor_bytes(&value->tensor), .first_use = time };
    slot->last_use = time + program->session->device->calls_in_flight;
}

static void note_call(struct program *program, size_t time)
{
    const struct call *call = &program->calls.items[time];
    for (int stage = 0; stage < call->n_stages; stage++) {
        const struct node *node = call->nodes[stage];
        for (int i = 0; i < node->n_in; i++)
            if (!fuse_hides_input(stage, i))
                note_use(program, node->in[i], time);
        for (int i = 0; i < node->n_out; i++)
            if (!fuse_hides_output(call, stage, i))
                note_use(program, node->out[i], time);
    }
    size_t end = time + program->session->device->calls_in_flight;
    program->workspaces[time] = (struct slot){ .bytes = call->workspace_bytes, .first_use = time, .last_use = end };
}

struct err *session_compile(struct session *session, const struct graph *graph, struct program **out)
{
    assert(!session->memory);
    struct program *program = ARENA_NEW(session->arena, struct program, 1);
    program->session = session;
    TRY(fuse_graph(session->arena, graph, session->device, &program->calls));

    program->lasting_offsets = ARENA_NEW(session->arena, size_t, graph->n_values);
    for (size_t i = 0; i < graph->n_values; i++)
        if (graph->values[i]->role != VALUE_TEMPORARY && !graph->values[i]->part.whole)
            TRY(place_lasting(session, graph->values[i], &program->lasting_offsets[i]));

    size_t n_slots = graph->n_values + program->calls.count;
    program->slots = ARENA_NEW(session->arena, struct slot, n_slots);
    program->workspaces = program->slots + graph->n_values;
    for (size_t time = 0; time < program->calls.count; time++)
        note_call(program, time);
    size_t peak = (session->device->on_host ? plan_offsets_for_threads : plan_offsets)(program->slots, n_slots);
    session->temporary_bytes = MAX(session->temporary_bytes, peak);

    *out = *ARENA_PUSH(session->arena, session->programs, session->n_programs) = program;
    return NULL;
}

static char *slot_address(const struct session *session, const struct slot *slot)
{
    return slot->bytes > 0 ? session->memory + session->lasting_bytes + slot->offset : NULL;
}

static char *address(const struct program *program, const struct value *value)
{
    if (value->role == VALUE_TEMPORARY)
        return slot_address(program->session, &program->slots[value->index]);
    const struct value *whole = value->part.whole ?: value;
    return program->session->memory + program->lasting_offsets[whole->index] + value->part.offset;
}

static void bind_call(const struct program *program, size_t time)
{
    struct call *call = &program->calls.items[time];
    for (int stage = 0; stage < call->n_stages; stage++) {
        const struct node *node = call->nodes[stage];
        for (int i = 0; i < node->n_in; i++)
            call->stages[stage].in[i].data = address(program, node->in[i]);
        for (int i = 0; i < node->n_out; i++)
            call->stages[stage].out[i].data = address(program, node->out[i]);
    }
    call->workspace = slot_address(program->session, &program->workspaces[time]);
}

static struct err *start_as_given(const struct session *session, const struct lasting *lasting)
{
    const struct value *value = lasting->value;
    size_t bytes = tensor_bytes(&value->tensor);
    AUTO_FREE float *arranged = memory_new(bytes);
    struct walk walk = walk_start(value);
    for (size_t i = 0; i < bytes / sizeof *arranged; i++)
        arranged[walk_next(&walk)] = value->start[i];
    return session->device->ops->upload(session->device, session->memory + lasting->offset, arranged, bytes);
}

/* Uniform in [-1, 1). */
static float random_signed(uint64_t key, uint64_t counter)
{
    return (float)(random_at(key, counter) >> 40) * 0x1p-23f - 1;
}

static struct err *start_value(const struct session *session, const struct lasting *lasting, uint64_t seed)
{
    const struct value *value = lasting->value;
    if (value->start)
        return start_as_given(session, lasting);
    if (value->mean == 0 && value->spread == 0)
        return NULL;
    uint64_t key = random_key(seed, value->name);
    float *to = (float *)(session->memory + lasting->offset), part[4096];
    for (int64_t done = 0, total = tensor_count(&value->tensor); done < total; done += COUNT(part)) {
        int64_t count = MIN(total - done, (int64_t)COUNT(part));
        for (int64_t i = 0; i < count; i++)
            part[i] = value->mean + value->spread * random_signed(key, done + i);
        TRY(session->device->ops->upload(session->device, to + done, part, count * sizeof *part));
    }
    return NULL;
}

struct err *session_reserve(struct session *session, uint64_t seed)
{
    assert(!session->memory);
    void *memory;
    TRY(session->device->ops->alloc(session->device, session_bytes(session), &memory));
    session->memory = memory;
    for (size_t i = 0; i < session->n_programs; i++)
        for (size_t time = 0; time < session->programs[i]->calls.count; time++)
            bind_call(session->programs[i], time);
    for (size_t i = 0; i < session->n_lasting; i++)
        TRY(start_value(session, &session->lasting[i], seed));
    return NULL;
}

struct err *program_write_part(const struct program *program, const struct value *value, size_t offset,
                               const void *from, size_t bytes)
{
    assert(value->role != VALUE_TEMPORARY && offset + bytes <= tensor_bytes(&value->tensor));
    struct device *device = program->session->device;
    return device->ops->upload(device, address(program, value) + offset, from, bytes);
}

struct err *program_write(const struct program *program, const struct value *value, const void *from)
{
    return program_write_part(program, value, 0, from, tensor_bytes(&value->tensor));
}

struct err *program_read(const struct program *program, const struct value *value, void *to)
{
    assert(value->role != VALUE_TEMPORARY);
    struct device *device = program->session->device;
    return device->ops->download(device, to, address(program, value), tensor_bytes(&value->tensor));
}

void *program_address(const struct program *program, const struct value *value)
{
    assert(value->role != VALUE_TEMPORARY);
    return address(program, value);
}

struct err *program_run(const struct program *program)
{
    return program_run_part(program, 0, program->calls.count);
}

size_t program_calls(const struct program *program)
{
    return program->calls.count;
}

static bool call_writes(const struct call *call, const struct value *value)
{
    for (int stage = 0; stage < call->n_stages; stage++)
        for (int i = 0; i < call->nodes[stage]->n_out; i++)
            if (call->nodes[stage]->out[i] == value)
                return true;
    return false;
}

size_t program_calls_until(const struct program *program, const struct value *value)
{
    size_t count = program->calls.count;
    while (count > 0 && !call_writes(&program->calls.items[count - 1], value))
        count--;
    return count;
}

struct err *program_run_part(const struct program *program, size_t first_call, size_t end_call)
{
    struct device *device = program->session->device;
    return first_call < end_call ? device->ops->run(device, program->calls.items + first_call, end_call - first_call)
                                 : NULL;
}
