#include <math.h>

#include "rig.h"

Test(memory, a_kernel_that_overruns_an_allocation_is_caught)
{
    float *values = rig_ramp(BLOCK);
    CHECK_CAUGHT(launch_add(NULL, values, values, 1, 1, BLOCK + 1), "overran its allocation");
    CHECK_CUDA(launch_add(NULL, values, values, 1, 1, BLOCK));
    cr_assert_eq(rig_read(values, BLOCK)[BLOCK - 1], BLOCK);
#ifdef __SANITIZE_ADDRESS__
    float *odd = rig_ramp(5);
    CHECK_CAUGHT(launch_add(NULL, odd, values, 1, 1, 6), "AddressSanitizer");
    CHECK_CAUGHT(launch_add(NULL, odd - 1, values, 1, 1, 1), "AddressSanitizer");
#endif
}

Test(memory, a_host_read_of_device_memory_is_caught)
{
    float *values = rig_ramp(4);
    CHECK_CAUGHT(*(volatile float *)values, "host code touched device memory");
    cr_assert_eq(rig_read(values, 4)[3], 3);
}

Test(memory, fresh_memory_is_aligned_nan_and_limited_by_the_card)
{
    void *more;
    size_t available, total;
    emulator_card.memory = 1000;
    float *values = rig_device(200);
    cr_assert((uintptr_t)values % 256 == 0 && isnan(rig_read(values, 200)[199]));
    CHECK_CUDA(cudaMemGetInfo(&available, &total));
    cr_assert(available == 200 && total == 1000);
    CHECK_STATUS(cudaMalloc(&more, 201), cudaErrorMemoryAllocation);
    CHECK_CUDA(cudaFree(values));
    CHECK_STATUS(cudaFree(values), cudaErrorInvalidValue);
    CHECK_CUDA(cudaMalloc(&more, 1000));
}

Test(memory, a_copy_must_fit_and_go_the_way_it_says)
{
    float host[5] = { 0 }, *device = rig_device(4);
    CHECK_STATUS(cudaMemcpyAsync(device, host, 20, cudaMemcpyHostToDevice, NULL), cudaErrorInvalidValue);
    CHECK_STATUS(cudaMemcpyAsync(device, host, 16, cudaMemcpyDeviceToHost, NULL), cudaErrorInvalidValue);
    CHECK_STATUS(cudaMemsetAsync(device + 1, 0, 16, NULL), cudaErrorInvalidValue);
    CHECK_CUDA(cudaMemsetAsync(device + 1, 0, 12, NULL));
    CHECK_CUDA(cudaMemcpyAsync(host, device, 16, cudaMemcpyDefault, NULL));
    cr_assert(isnan(host[0]) && host[3] == 0);
}

static float sent_before_reuse(float *buffer)
{
    float *device = rig_device(1);
    *buffer = 1;
    CHECK_CUDA(cudaMemcpyAsync(device, buffer, sizeof *buffer, cudaMemcpyHostToDevice, rig_stream()));
    *buffer = 2;
    return *rig_read(device, 1);
}

Test(memory, reusing_a_buffer_in_flight_spoils_the_copy_only_if_it_is_pinned)
{
    float pageable, *pinned;
    CHECK_CUDA(cudaHostAlloc((void **)&pinned, sizeof *pinned, cudaHostAllocDefault));
    cr_assert_eq(sent_before_reuse(pinned), 2);
    cr_assert_eq(sent_before_reuse(&pageable), 1);
}
