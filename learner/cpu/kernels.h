/* What the CPU's kernels share, and the kernels themselves. The table in cpu.c says which chains each one runs. */
#pragma once

#include <assert.h>

#include "cpu/pool.h"
#include "device/device.h"
#include "simd/simd.h"

struct cpu {
    struct device device;
    struct arena *arena;
    const struct simd *simd;
    struct pool *pool;
    int threads;
    char *desks;
    double task_work_min;  /* less is not worth waking a thread for */
    struct frozen *frozen; /* see frozen.h; NULL while weights may change */
};

static inline const struct cpu *cpu_of(const struct device *device)
{
    return (const struct cpu *)device;
}

enum { DESK_BYTES = 2 * MIB };

/* Scratch memory that is the same for a task in every kernel. It stays in that thread's cache, whereas the bytes of a
 * workspace have often just been another's, and must first be fetched from there. */
static inline char *cpu_desk(const struct cpu *cpu, int task)
{
    return cpu->desks + (size_t)task * DESK_BYTES;
}

/* Work is counted in multiply-adds. Streaming one element through memory costs about this many. */
enum { WORK_PER_ELEMENT = 16 };

/* Into how many tasks to cut `work`, which has only `pieces` pieces. */
static inline int cpu_tasks(const struct cpu *cpu, double work, int64_t pieces)
{
    return (int)MAX(1, MIN(MIN(cpu->threads, pieces), work / cpu->task_work_min));
}

struct range {
    int64_t first, end;
};

static inline int64_t range_length(struct range range)
{
    return range.end - range.first;
}

/* Moves `part` on to the next `size` things before `end`, or gives false. Its own end is where it starts. */
static inline bool range_next(struct range *part, int64_t end, int64_t size)
{
    *part = (struct range){ part->end, MIN(part->end + size, end) };
    return part->first < end;
}

/* Where range_next() will move `part`, which is empty at the end. */
static inline struct range range_after(struct range part, int64_t end)
{
    range_next(&part, end, range_length(part));
    return part;
}

/* Share `part` of `count` things cut into `parts` at multiples of `unit`. */
static inline struct range range_share(int64_t count, int64_t unit, int part, int parts)
{
    int64_t units = divide_up(count, unit);
    return (struct range){ MIN(count, units * part / parts * unit), MIN(count, units * (part + 1) / parts * unit) };
}

typedef void share_task(const void *context, int task, struct range share);

/* Cuts `count` things at multiples of `unit`, and runs a task on each share. */
void cpu_share(const struct cpu *cpu, int tasks, int64_t count, int64_t unit, share_task *task, const void *context);

typedef void sample_task(const struct simd *simd, const struct operands *operands, int64_t sample);

/* The whole of a kernel that streams a batch from the in[0] of one op to its out[0], a sample at a time. */
void cpu_each_sample(const struct device *device, const struct call *call, sample_task *task);

/* For a kernel that streams `tensor` through memory, and can cut it into `pieces`. */
static inline int cpu_tasks_to_stream(const struct cpu *cpu, const struct tensor *tensor, int64_t pieces)
{
    return cpu_tasks(cpu, (double)tensor_count(tensor) * WORK_PER_ELEMENT, pieces);
}

/* The size of the fewest equal parts of `count` that are multiples of `unit` and not much over `limit`. */
static inline int64_t even_part(int64_t count, int64_t limit, int64_t unit)
{
    return round_up(divide_up(count, divide_up(count, limit)), unit);
}

/* Rows this far apart do not compete for the same sets of a cache. */
static inline int64_t odd_lines(int64_t floats)
{
    return (divide_up(floats, FLOATS_PER_LINE) | 1) * FLOATS_PER_LINE;
}

/* Some samples, of `each` floats, of a batch that may be NULL. */
static inline void ahead_add_samples(struct ahead *ahead, const float *batch, int64_t each, struct range samples)
{
    if (batch)
        ahead_add(ahead, (struct region){ batch + samples.first * each, 1, range_length(samples) * each, 0 });
}

static inline float *floats_at(const struct tensor *tensor, int64_t at)
{
    return (float *)tensor->data + at;
}

/* Cuts a workspace into aligned arrays. With no base it only measures, so one function can both size and lay it out. */
struct carver {
    char *base;
    size_t used;
};

static inline void *carve_bytes(struct carver *carver, size_t bytes)
{
    size_t offset = carver->used;
    carver->used += round_up((int64_t)bytes, TENSOR_ALIGNMENT);
    return carver->base ? carver->base + offset : NULL;
}

static inline char *carver_base(void *memory)
{
    assert(memory);
    return memory;
}

#define CARVER(memory) (&(struct carver){ carver_base(memory), 0 })
#define CARVE(carver, count, type) ((type *)carve_bytes((carver), (count) * sizeof(type)))

static inline struct panels carve_panels(struct carver *carver, const struct simd *simd, int64_t depth, int64_t columns)
{
    return simd_panels(simd, CARVE(carver, simd_panels_floats(simd, depth, columns), float), depth, columns);
}

typedef void kernel_run(struct device *device, const struct call *call);
typedef size_t kernel_workspace(const struct device *device, const struct call *call);

kernel_run cpu_attention, cpu_attention_gradient;
kernel_run cpu_avg_pool, cpu_avg_pool_gradient, cpu_max_pool, cpu_max_pool_gradient;
kernel_run cpu_batch_norm, cpu_batch_norm_frozen, cpu_batch_norm_gradient;
kernel_run cpu_conv, cpu_conv_gradient, cpu_winograd;
kernel_run cpu_copy_samples, cpu_gather_pixels, cpu_jitter, cpu_transpose;
kernel_run cpu_cross_entropy, cpu_cross_entropy_gradient, cpu_loss_gradient, cpu_pointwise_loss;
kernel_run cpu_dense;
kernel_run cpu_elementwise, cpu_positions;
kernel_run cpu_layer_norm, cpu_layer_norm_input_gradient, cpu_layer_norm_weight_gradient;
kernel_run cpu_embedding_gradient, cpu_squares, cpu_sum_rows;

kernel_workspace cpu_attention_workspace, cpu_batch_norm_workspace, cpu_conv_workspace, cpu_conv_gradient_workspace;
kernel_workspace cpu_dense_workspace, cpu_layer_norm_weight_gradient_workspace, cpu_sum_rows_workspace;
kernel_workspace cpu_winograd_workspace;

bool cpu_winograd_accepts(const struct call *call);
