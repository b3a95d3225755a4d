#include "cpu/frozen.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define HUGE_PAGE (2 * MIB)

struct packed {
    const void *weight;
    enum packing packing;
    int64_t floats;
    float *data;
};

struct frozen {
    struct arena *arena;
    struct packed *packed;
    size_t count;
};

struct frozen *frozen_new(void)
{
    struct arena *arena = arena_new();
    struct frozen *frozen = ARENA_NEW(arena, struct frozen, 1);
    frozen->arena = arena;
    return frozen;
}

void frozen_free(struct frozen *frozen)
{
    for (size_t i = 0; i < frozen->count; i++)
        free(frozen->packed[i].data);
    arena_free(frozen->arena);
}

/* A large weight is streamed, which goes faster in huge pages. */
static float *new_floats(int64_t count)
{
    size_t bytes = count * sizeof(float), alignment = bytes >= HUGE_PAGE ? HUGE_PAGE : TENSOR_ALIGNMENT;
    void *memory = memory_check(aligned_alloc(alignment, round_up((int64_t)bytes, (int64_t)alignment)));
    if (alignment == HUGE_PAGE)
        madvise(memory, bytes, MADV_HUGEPAGE);
    return memset(memory, 0, bytes);
}

bool cpu_must_pack(const struct cpu *cpu, const struct call *call, enum packing packing, int64_t floats, float **data)
{
    if (!cpu_is_frozen(cpu, call))
        return true;
    struct frozen *frozen = cpu->frozen;
    const void *weight = call->stages[0].in[1].data;
    for (size_t i = 0; i < frozen->count; i++) {
        const struct packed *packed = &frozen->packed[i];
        if (packed->weight == weight && packed->packing == packing && packed->floats == floats) {
            *data = packed->data;
            return false;
        }
    }
    *data = new_floats(floats);
    *ARENA_PUSH(frozen->arena, frozen->packed, frozen->count) = (struct packed){ weight, packing, floats, *data };
    return true;
}
