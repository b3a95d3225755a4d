#include "cpu/cpu.h"

#include <string.h>

#include "base/buf.h"
#include "cpu/conv_cells.h"
#include "cpu/frozen.h"
#include "cpu/general.h"
#include "device/host.h"

#define KERNEL(run, workspace, ...) (&(const struct kernel){ { __VA_ARGS__ }, run, workspace, NULL })
#define DIRECT(...) (&(const struct kernel){ { __VA_ARGS__ }, cpu_conv, cpu_conv_workspace, is_direct })
#define WINOGRAD(...) \
    (&(const struct kernel){ { __VA_ARGS__ }, cpu_winograd, cpu_winograd_workspace, cpu_winograd_accepts })
#define CONV_GRADIENT(...) \
    (&(const struct kernel){ { __VA_ARGS__ }, cpu_conv_gradient, cpu_conv_gradient_workspace, is_by_images })
#define CELLS(run, op) (&(const struct kernel){ { op }, run, cpu_cells_workspace, cpu_cells_accept })

static bool is_by_images(const struct call *call)
{
    return !cpu_cells_accept(call);
}

static bool is_direct(const struct call *call)
{
    return !cpu_winograd_accepts(call) && is_by_images(call);
}

/* The ops not named here touch a few numbers a sample, and run as their reference loops. */
static const struct kernel *const kernels[] = {
    KERNEL(cpu_elementwise, NULL, "add"),
    KERNEL(cpu_elementwise, NULL, "add", "relu"),
    KERNEL(cpu_elementwise, NULL, "add", "relu_gradient"),
    KERNEL(cpu_elementwise, NULL, "relu"),
    KERNEL(cpu_elementwise, NULL, "relu_gradient"),
    KERNEL(cpu_elementwise, NULL, "gelu"),
    KERNEL(cpu_elementwise, NULL, "gelu_gradient"),
    KERNEL(cpu_elementwise, NULL, "sigmoid"),
    KERNEL(cpu_elementwise, NULL, "sigmoid_gradient"),
    KERNEL(cpu_elementwise, NULL, "tanh"),
    KERNEL(cpu_elementwise, NULL, "tanh_gradient"),
    KERNEL(cpu_elementwise, NULL, "dropout"),
    KERNEL(cpu_elementwise, NULL, "adam"),
    KERNEL(cpu_elementwise, NULL, "sgd"),
    KERNEL(cpu_dense, cpu_dense_workspace, "dense"),
    KERNEL(cpu_dense, cpu_dense_workspace, "dense", "relu"),
    KERNEL(cpu_dense, cpu_dense_workspace, "dense", "add"),
    KERNEL(cpu_dense, cpu_dense_workspace, "dense_input_gradient"),
    KERNEL(cpu_dense, cpu_dense_workspace, "dense_input_gradient", "relu_gradient"),
    KERNEL(cpu_dense, cpu_dense_workspace, "dense_input_gradient", "gelu_gradient"),
    KERNEL(cpu_dense, cpu_dense_workspace, "dense_input_gradient", "dropout", "relu_gradient"),
    KERNEL(cpu_dense, cpu_dense_workspace, "dense_weight_gradient"),
    KERNEL(cpu_dense, cpu_dense_workspace, "dense_weight_gradient", "adam"),
    KERNEL(cpu_dense, cpu_dense_workspace, "dense_weight_gradient", "sgd"),
    KERNEL(cpu_sum_rows, cpu_sum_rows_workspace, "dense_bias_gradient"),
    KERNEL(cpu_sum_rows, cpu_sum_rows_workspace, "positions_gradient"),
    WINOGRAD("conv"),
    WINOGRAD("conv", "relu"),
    CELLS(cpu_cells, "conv"),
    CELLS(cpu_cells_gradient, "conv_gradient"),
    DIRECT("conv"),
    DIRECT("conv", "relu"),
    DIRECT("conv", "max_pool"),
    DIRECT("conv", "max_pool", "relu"),
    CONV_GRADIENT("conv_gradient"),
    CONV_GRADIENT("relu_gradient", "conv_gradient"),
    CONV_GRADIENT("max_pool_gradient", "conv_gradient"),
    CONV_GRADIENT("relu_gradient", "max_pool_gradient", "conv_gradient"),
    CONV_GRADIENT("batch_norm_gradient", "conv_gradient"),
    CONV_GRADIENT("relu_gradient", "batch_norm_gradient", "conv_gradient"),
    KERNEL(cpu_batch_norm, cpu_batch_norm_workspace, "batch_norm"),
    KERNEL(cpu_batch_norm, cpu_batch_norm_workspace, "batch_norm", "relu"),
    KERNEL(cpu_batch_norm, cpu_batch_norm_workspace, "batch_norm", "add"),
    KERNEL(cpu_batch_norm, cpu_batch_norm_workspace, "batch_norm", "add", "relu"),
    KERNEL(cpu_batch_norm_frozen, cpu_batch_norm_workspace, "batch_norm_frozen"),
    KERNEL(cpu_batch_norm_frozen, cpu_batch_norm_workspace, "batch_norm_frozen", "relu"),
    KERNEL(cpu_batch_norm_frozen, cpu_batch_norm_workspace, "batch_norm_frozen", "add", "relu"),
    KERNEL(cpu_batch_norm_gradient, cpu_batch_norm_workspace, "batch_norm_gradient"),
    KERNEL(cpu_batch_norm_gradient, cpu_batch_norm_workspace, "relu_gradient", "batch_norm_gradient"),
    KERNEL(cpu_layer_norm, NULL, "layer_norm"),
    KERNEL(cpu_layer_norm_input_gradient, NULL, "layer_norm_input_gradient"),
    KERNEL(cpu_layer_norm_input_gradient, NULL, "layer_norm_input_gradient", "add"),
    KERNEL(cpu_layer_norm_weight_gradient, cpu_layer_norm_weight_gradient_workspace, "layer_norm_weight_gradient"),
    KERNEL(cpu_attention, cpu_attention_workspace, "attention"),
    KERNEL(cpu_attention_gradient, cpu_attention_workspace, "attention_gradient"),
    KERNEL(cpu_copy_samples, NULL, "concatenate"),
    KERNEL(cpu_copy_samples, NULL, "slice"),
    KERNEL(cpu_copy_samples, NULL, "embedding"),
    KERNEL(cpu_copy_samples, NULL, "gather"),
    KERNEL(cpu_avg_pool, NULL, "avg_pool"),
    KERNEL(cpu_avg_pool_gradient, NULL, "avg_pool_gradient"),
    KERNEL(cpu_max_pool, NULL, "max_pool"),
    KERNEL(cpu_max_pool_gradient, NULL, "max_pool_gradient"),
    KERNEL(cpu_cross_entropy, NULL, "cross_entropy"),
    KERNEL(cpu_cross_entropy_gradient, NULL, "cross_entropy_gradient"),
    KERNEL(cpu_pointwise_loss, NULL, "binary_cross_entropy"),
    KERNEL(cpu_pointwise_loss, NULL, "squared_error"),
    KERNEL(cpu_loss_gradient, NULL, "loss_gradient"),
    KERNEL(cpu_embedding_gradient, NULL, "embedding_gradient"),
    KERNEL(cpu_gather_pixels, NULL, "gather_pixels"),
    KERNEL(cpu_jitter, NULL, "jitter"),
    KERNEL(cpu_positions, NULL, "positions"),
    KERNEL(cpu_squares, NULL, "squares"),
    KERNEL(cpu_transpose, NULL, "transpose"),
    KERNEL(cpu_collect, NULL, "collect"),
    KERNEL(cpu_spread, NULL, "spread"),
    KERNEL(cpu_matmul, cpu_matmul_workspace, "matmul"),
    KERNEL(cpu_softmax, NULL, "softmax"),
    KERNEL(cpu_softmax_gradient, NULL, "softmax_gradient"),
    KERNEL(cpu_reference_by_elements, NULL, "curve"),
    KERNEL(cpu_reference_by_elements, NULL, "curve_gradient"),
    KERNEL(cpu_reference_by_elements, NULL, "multiply"),
    KERNEL(cpu_reference_by_samples, NULL, "window_max"),
    KERNEL(cpu_reference_by_samples, NULL, "window_max_gradient"),
    NULL,
};

static struct err *run(struct device *device, const struct call *calls, size_t count)
{
    uint64_t saved = simd_flush_denormals();
    struct err *err = host_run(device, calls, count);
    simd_restore_denormals(saved);
    return err;
}

void cpu_freeze(struct device *device)
{
    cpu_thaw(device);
    if (device->kernels == kernels)
        ((struct cpu *)device)->frozen = frozen_new();
}

void cpu_thaw(struct device *device)
{
    if (device->kernels != kernels)
        return;
    struct frozen *frozen = TAKE(((struct cpu *)device)->frozen);
    frozen_cleanup(&frozen);
}

static void close_cpu(struct device *device)
{
    const struct cpu *cpu = cpu_of(device);
    cpu_thaw(device);
    pool_free(cpu->pool);
    host_release(device, cpu->desks, (size_t)cpu->threads * DESK_BYTES);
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
    AUTO(pool) pool = NULL;
    void *desks;
    TRY(find_simd(simd_name, &simd));
    TRY(pool_new(threads, &pool));
    TRY(host_alloc(NULL, (size_t)threads * DESK_BYTES, &desks));

    struct arena *arena = arena_new();
    struct cpu *cpu = ARENA_NEW(arena, struct cpu, 1);
    *cpu = (struct cpu){
        .device = { .ops = &ops, .kernels = kernels, .on_host = true },
        .arena = arena,
        .simd = simd,
        .pool = TAKE(pool),
        .desks = desks,
        .threads = threads,
        .task_work_min = 1 << 18,
    };
    cpu->device.description = arena_printf(arena, "cpu (%s, %d thread%s)", simd->name, threads, threads > 1 ? "s" : "");
    *device = &cpu->device;
    return NULL;
}
