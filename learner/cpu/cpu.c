#include "cpu/cpu.h"

#include <string.h>

#include "base/buf.h"
#include "cpu/kernels.h"
#include "device/host.h"

#define KERNEL(run, workspace, ...) (&(const struct kernel){ { __VA_ARGS__ }, run, workspace, NULL })
#define UNGROUPED(run, workspace, ...) (&(const struct kernel){ { __VA_ARGS__ }, run, workspace, is_ungrouped })

static bool is_ungrouped(const struct call *call)
{
    const struct operands *conv = call_stage(call, "conv"), *gradient = call_stage(call, "conv_gradient");
    const struct tensor *x = conv ? &conv->in[0] : &gradient->in[1], *w = x + 1;
    return shape_last(&x->shape) == w->shape.dims[2];
}

/* The ops not named here touch a few numbers a sample, and run as their reference loops. */
static const struct kernel *const kernels[] = {
    KERNEL(cpu_add, NULL, "add"),
    UNGROUPED(cpu_conv, cpu_conv_workspace, "conv"),
    UNGROUPED(cpu_conv, cpu_conv_workspace, "conv", "relu"),
    UNGROUPED(cpu_conv, cpu_conv_workspace, "conv", "max_pool"),
    UNGROUPED(cpu_conv, cpu_conv_workspace, "conv", "max_pool", "relu"),
    UNGROUPED(cpu_conv_gradient, cpu_conv_gradient_workspace, "conv_gradient"),
    UNGROUPED(cpu_conv_gradient, cpu_conv_gradient_workspace, "relu_gradient", "conv_gradient"),
    UNGROUPED(cpu_conv_gradient, cpu_conv_gradient_workspace, "max_pool_gradient", "conv_gradient"),
    UNGROUPED(cpu_conv_gradient, cpu_conv_gradient_workspace, "relu_gradient", "max_pool_gradient", "conv_gradient"),
    KERNEL(cpu_cross_entropy, NULL, "cross_entropy"),
    KERNEL(cpu_dense, cpu_dense_workspace, "dense"),
    KERNEL(cpu_dense, cpu_dense_workspace, "dense", "relu"),
    KERNEL(cpu_dense_bias_gradient, NULL, "dense_bias_gradient"),
    KERNEL(cpu_dense_input_gradient, cpu_dense_input_gradient_workspace, "dense_input_gradient"),
    KERNEL(cpu_dense_input_gradient, cpu_dense_input_gradient_workspace, "dense_input_gradient", "relu_gradient"),
    KERNEL(cpu_dense_weight_gradient, cpu_dense_weight_gradient_workspace, "dense_weight_gradient"),
    KERNEL(cpu_dense_weight_gradient, cpu_dense_weight_gradient_workspace, "dense_weight_gradient", "adam"),
    KERNEL(cpu_dense_weight_gradient, cpu_dense_weight_gradient_workspace, "dense_weight_gradient", "sgd"),
    KERNEL(cpu_dropout, NULL, "dropout"),
    KERNEL(cpu_gather_pixels, NULL, "gather_pixels"),
    KERNEL(cpu_max_pool, NULL, "max_pool"),
    KERNEL(cpu_max_pool_gradient, NULL, "max_pool_gradient"),
    KERNEL(cpu_relu, NULL, "relu"),
    KERNEL(cpu_relu_gradient, NULL, "relu_gradient"),
    KERNEL(cpu_update, NULL, "adam"),
    KERNEL(cpu_update, NULL, "sgd"),
    NULL,
};

static struct err *run(struct device *device, const struct call *calls, size_t count)
{
    uint64_t saved = simd_flush_denormals();
    struct err *err = host_run(device, calls, count);
    simd_restore_denormals(saved);
    return err;
}

static void close_cpu(struct device *device)
{
    const struct cpu *cpu = cpu_of(device);
    pool_free(cpu->pool);
    arena_free(cpu->arena);
}

static struct err *find_simd(const char *name, const struct simd **simd)
{
    AUTO_BUF known = { 0 };
    for (size_t i = 0; (*simd = simd_available(i)); i++) {
        if (!name || strcmp(name, (*simd)->name) == 0)
            return NULL;
        buf_printf(&known, "%s%s", i > 0 ? ", " : "", (*simd)->name);
    }
    return err_new(ERR_INVALID, "this processor has no instruction set '%s'; use one of %s", name, buf_text(&known));
}

struct err *cpu_open(int threads, const char *simd_name, struct device **device)
{
    static const struct device_ops ops = { host_alloc, host_release, host_copy, host_copy, run, close_cpu };
    const struct simd *simd;
    struct pool *pool;
    TRY(find_simd(simd_name, &simd));
    TRY(pool_new(threads, &pool));

    struct arena *arena = arena_new();
    struct cpu *cpu = ARENA_NEW(arena, struct cpu, 1);
    *cpu = (struct cpu){
        .device = { .ops = &ops, .kernels = kernels, .on_host = true },
        .arena = arena,
        .simd = simd,
        .pool = pool,
        .threads = threads,
        .task_work_min = 1 << 18,
    };
    cpu->device.description = arena_printf(arena, "cpu (%s, %d thread%s)", simd->name, threads, threads > 1 ? "s" : "");
    *device = &cpu->device;
    return NULL;
}
