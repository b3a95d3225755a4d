#include <cublas_v2.h>

#include "rig.h"

Test(control, the_card_can_be_missing_or_too_old)
{
    int count;
    struct cudaDeviceProp properties;
    emulator_card.major = 7;
    CHECK_CUDA(cudaGetDeviceProperties(&properties, 0));
    cr_assert(properties.major == 7 && properties.minor == 0);
    CHECK_STATUS(launch_add(NULL, NULL, NULL, 0, 1, 1), cudaErrorNoKernelImageForDevice);
    CHECK_STATUS(cudaSetDevice(1), cudaErrorInvalidDevice);
    emulator_card.count = 0;
    CHECK_STATUS(cudaGetDeviceCount(&count), cudaErrorNoDevice);
    emulator_card.driver_version = 12080;
    CHECK_STATUS(cudaGetDeviceCount(&count), cudaErrorInsufficientDriver);
    cr_assert_str_eq(cudaGetErrorName(cudaGetLastError()), "cudaErrorInsufficientDriver");
}

Test(control, a_chosen_call_fails_once)
{
    cublasHandle_t blas;
    emulator_fail(NULL, 2, cudaErrorUnknown);
    CHECK_CUDA(cudaSetDevice(0));
    cr_assert_null(emulator_failed());
    CHECK_STATUS(cublasCreate(&blas), CUBLAS_STATUS_INTERNAL_ERROR);
    cr_assert_str_eq(emulator_failed(), "cublasCreate");
    CHECK_CUDA(cudaSetDevice(0));

    emulator_fail("cudaFree", 1, cudaErrorLaunchFailure);
    CHECK_STATUS(cudaFree(rig_device(1)), cudaErrorLaunchFailure);
    cr_assert(emulator_counters.allocations == 1 && emulator_counters.live_allocations == 0);
}

Test(control, handles_and_waits_are_counted)
{
    cudaStream_t stream = rig_stream();
    CHECK_CUDA(cudaStreamSynchronize(stream));
    cr_assert(emulator_counters.live_handles == 1 && emulator_counters.host_waits == 1);
    CHECK_CUDA(cudaStreamDestroy(stream));
    cr_assert(emulator_counters.live_handles == 0 && emulator_counters.calls == 3);
}
