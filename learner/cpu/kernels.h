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
    double task_work_min; /* less is not worth waking a thread for */
};

static inline const struct cpu *cpu_of(const struct device *device)
{
    return (const struct cpu *)device;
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

/* Share `part` of `count` things cut into `parts` at multiples of `unit`. */
static inline struct range range_share(int64_t count, int64_t unit, int part, int parts)
{
    int64_t units = divide_up(count, unit);
    return (struct range){ MIN(count, units * part / parts * unit), MIN(count, units * (part + 1) / parts * unit) };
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

typedef void kernel_run(struct device *device, const struct call *call);
typedef size_t kernel_workspace(const struct device *device, const struct call *call);

kernel_run cpu_add, cpu_dropout, cpu_gather_pixels, cpu_relu, cpu_relu_gradient;
kernel_run cpu_conv, cpu_conv_gradient;
kernel_run cpu_cross_entropy;
kernel_run cpu_dense, cpu_dense_bias_gradient, cpu_dense_input_gradient, cpu_dense_weight_gradient;
kernel_run cpu_max_pool, cpu_max_pool_gradient;
kernel_run cpu_update;

kernel_workspace cpu_conv_workspace, cpu_conv_gradient_workspace;
kernel_workspace cpu_dense_workspace, cpu_dense_input_gradient_workspace, cpu_dense_weight_gradient_workspace;
