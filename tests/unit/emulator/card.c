/* The driver and its cards, which are all alike and share one memory. */
#include "block.h"
#include "calls.h"

struct emulator_card emulator_card = {
    .count = 1,
    .major = 8,
    .multiprocessors = 4,
    .memory = (size_t)4 << 30,
    .driver_version = CUDART_VERSION,
};

cudaError_t cudaDriverGetVersion(int *version)
{
    EMU_TRY(emu_count_call(__func__));
    *version = emulator_card.driver_version;
    return cudaSuccess;
}

cudaError_t cudaRuntimeGetVersion(int *version)
{
    EMU_TRY(emu_count_call(__func__));
    *version = CUDART_VERSION;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count)
{
    EMU_TRY(emu_enter(__func__));
    *count = emulator_card.count;
    return cudaSuccess;
}

static cudaError_t enter_device(const char *function, int device)
{
    EMU_TRY(emu_enter(function));
    EMU_REQUIRE(device >= 0 && device < emulator_card.count, cudaErrorInvalidDevice);
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device)
{
    return enter_device(__func__, device);
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device)
{
    EMU_TRY(enter_device(__func__, device));
    *properties = (struct cudaDeviceProp){
        .name = "Emulated GPU",
        .totalGlobalMem = emulator_card.memory,
        .major = emulator_card.major,
        .minor = emulator_card.minor,
        .multiProcessorCount = emulator_card.multiprocessors,
    };
    return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device)
{
    EMU_TRY(enter_device(__func__, device));
    const int values[] = {
        [cudaDevAttrMaxThreadsPerBlock] = EMU_MAX_THREADS,
        [cudaDevAttrMaxSharedMemoryPerBlock] = 48 << 10,
        [cudaDevAttrWarpSize] = warpSize,
        [cudaDevAttrMultiProcessorCount] = emulator_card.multiprocessors,
        [cudaDevAttrComputeCapabilityMajor] = emulator_card.major,
        [cudaDevAttrComputeCapabilityMinor] = emulator_card.minor,
    };
    EMU_REQUIRE(attribute < sizeof values / sizeof *values, cudaErrorInvalidValue);
    *value = values[attribute];
    return cudaSuccess;
}
