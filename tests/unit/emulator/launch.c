#include "block.h"
#include "calls.h"
#include "stream.h"

enum { OLDEST_CAPABILITY = 75 };

/* The call follows it. */
struct launch {
    _Alignas(EMU_WORK_ALIGNMENT) dim3 grid;
    dim3 block;
    struct emulator_kernel kernel;
};

static void run_launch(const void *data)
{
    const struct launch *launch = data;
    emu_run_grid(launch->grid, launch->block, launch->kernel, launch + 1);
}

static bool within(dim3 size, dim3 limit)
{
    return size.x && size.y && size.z && size.x <= limit.x && size.y <= limit.y && size.z <= limit.z;
}

cudaError_t emulator_launch(const cudaLaunchConfig_t *config, struct emulator_kernel kernel, const void *call,
                            size_t size)
{
    const struct launch launch = { config->gridDim, config->blockDim, kernel };
    EMU_TRY(emu_enter("cudaLaunchKernelEx"));
    EMU_REQUIRE(emulator_card.major * 10 + emulator_card.minor >= OLDEST_CAPABILITY, cudaErrorNoKernelImageForDevice);
    EMU_REQUIRE(within(launch.grid, (dim3){ INT_MAX, 65535, 65535 }), cudaErrorInvalidConfiguration);
    EMU_REQUIRE(within(launch.block, (dim3){ EMU_MAX_THREADS, EMU_MAX_THREADS, 64 }), cudaErrorInvalidConfiguration);
    EMU_REQUIRE(launch.block.x * launch.block.y * launch.block.z <= EMU_MAX_THREADS, cudaErrorInvalidConfiguration);
    if (config->dynamicSmemBytes || config->numAttrs)
        emu_fault("dynamic shared memory and launch attributes are not emulated");
    emulator_counters.kernel_launches++;
    return emu_submit(config->stream, emu_work_new(run_launch, &launch, sizeof launch, call, size));
}
