#include "scheduler/policy.h"

#include "base/text.h"

static bool fits(struct resources needs, struct resources room)
{
    return needs.millicpus <= room.millicpus && needs.memory_bytes <= room.memory_bytes && needs.gpus <= room.gpus;
}

static void take(struct resources *room, struct resources needs)
{
    room->millicpus -= needs.millicpus;
    room->memory_bytes -= needs.memory_bytes;
    room->gpus -= needs.gpus;
}

static struct resources *free_room(const struct snapshot *snapshot, struct arena *arena)
{
    struct resources *room = ARENA_NEW(arena, struct resources, snapshot->n_nodes);
    for (size_t n = 0; n < snapshot->n_nodes; n++) {
        room[n] = snapshot->nodes[n].size;
        for (size_t b = 0; b < snapshot->n_bookings; b++)
            if (text_equal(snapshot->bookings[b].node, snapshot->nodes[n].name))
                take(&room[n], snapshot->bookings[b].size);
    }
    return room;
}

static const char *describe(struct arena *arena, struct resources resources)
{
    return arena_printf(arena, "%g CPUs and %ldMB of memory", (double)MAX(resources.millicpus, 0) / 1000,
                        (long)(MAX(resources.memory_bytes, 0) / MIB));
}

static struct decision decide(const struct snapshot *snapshot, struct resources *room, struct resources needs,
                              bool behind, struct arena *arena)
{
    const struct resources *nearest = NULL;
    for (size_t n = 0; n < snapshot->n_nodes; n++) {
        if (!behind && fits(needs, room[n])) {
            take(&room[n], needs);
            return (struct decision){ DECIDE_START, &snapshot->nodes[n], NULL };
        }
        if (fits(needs, snapshot->nodes[n].size) && (!nearest || room[n].millicpus > nearest->millicpus))
            nearest = &room[n];
    }
    if (!nearest)
        return (struct decision){ DECIDE_NEVER, NULL,
                                  arena_printf(arena, "it needs %s, which no machine here has now; ask for less",
                                               describe(arena, needs)) };
    if (behind)
        return (struct decision){ DECIDE_WAIT, NULL, "waiting behind earlier jobs" };
    return (struct decision){ DECIDE_WAIT, NULL,
                              arena_printf(arena, "waiting for %s; running jobs leave %s free", describe(arena, needs),
                                           describe(arena, *nearest)) };
}

struct decision *policy_decide(const struct snapshot *snapshot, struct arena *arena)
{
    struct decision *decisions = ARENA_NEW(arena, struct decision, snapshot->n_waiting);
    struct resources *room = free_room(snapshot, arena);
    bool behind = false;
    for (size_t i = 0; i < snapshot->n_waiting; i++) {
        decisions[i] = decide(snapshot, room, snapshot->waiting[i].needs, behind, arena);
        behind = behind || decisions[i].verdict == DECIDE_WAIT;
    }
    return decisions;
}
