#include <math.h>

#include "rig.h"

enum { BLOCKS = 5, VALUES = BLOCKS * BLOCK };

static int wrongly_reversed(enum mistake mistake)
{
    float *values = rig_ramp(VALUES);
    CHECK_CUDA(launch_reverse(NULL, values, BLOCKS, mistake));
    const float *reversed = rig_read(values, VALUES);
    int wrong = 0;
    for (int i = 0; i < VALUES; i++)
        wrong += reversed[i] != (i ^ (BLOCK - 1));
    return wrong;
}

Test(threads, a_missing_barrier_gives_a_wrong_result_under_every_seed)
{
    for (int seed = 0; seed < SEEDS; seed++) {
        emulator_seed(seed);
        cr_assert_eq(wrongly_reversed(SOUND), 0);
        cr_assert_gt(wrongly_reversed(MISSING_BARRIER), 0);
    }
}

Test(threads, a_divergent_barrier_is_caught)
{
    float *values = rig_ramp(BLOCK);
    CHECK_CAUGHT(launch_reverse(NULL, values, 1, DIVERGENT_BARRIER), "only 32 of 128 threads reach");
    CHECK_CAUGHT(launch_reverse(NULL, values, 1, SPLIT_BARRIER), "divergent barrier: some threads wait at");
    CHECK_CAUGHT(launch_reverse(NULL, values, 1, DIVERGENT_WARP), "divergent warp");
}

Test(threads, each_block_finds_nan_in_shared_memory)
{
    for (int seed = 0; seed < SEEDS; seed++) {
        emulator_seed(seed);
        float *values = rig_ramp(VALUES);
        CHECK_CUDA(launch_reverse(NULL, values, 1, SOUND));
        CHECK_CUDA(launch_reverse(NULL, values, BLOCKS, SHARED_UNWRITTEN));
        const float *results = rig_read(values, VALUES);
        for (int i = BLOCK - 1; i < VALUES; i += BLOCK)
            cr_assert_eq(!!isnan(results[i]), i >= BLOCK);
    }
}

#ifdef __SANITIZE_ADDRESS__
Test(threads, an_overrun_of_shared_memory_is_caught)
{
    float *values = rig_ramp(BLOCK);
    CHECK_CAUGHT(launch_reverse(NULL, values, 1, SHARED_OVERRUN), "out of bounds");
    CHECK_CAUGHT(launch_reverse(NULL, values, 1, SHARED_POINTER_OVERRUN), "AddressSanitizer");
}

Test(threads, a_misaligned_vector_is_caught)
{
    float *values = rig_ramp(12);
    CHECK_CAUGHT(launch_copy4(NULL, values, values + 6), "misaligned address");
    CHECK_CUDA(launch_copy4(NULL, values, values + 8));
    cr_assert_eq(rig_read(values, 4)[3], 11);
}
#endif

Test(threads, collectives_give_each_lane_its_due)
{
    struct collectives *on_device;
    unsigned *tickets = (unsigned *)rig_ramp(1);
    CHECK_CUDA(cudaMalloc((void **)&on_device, BLOCK * sizeof *on_device));
    CHECK_CUDA(launch_collectives(NULL, on_device, tickets));
    const struct collectives *results = rig_download(on_device, BLOCK * sizeof *results);
    bool taken[BLOCK] = { 0 };
    for (int i = 0; i < BLOCK; i++) {
        const struct collectives *r = &results[i];
        int lane = i % 32, first = i - lane;
        cr_assert(r->third == first + 3 && r->flipped == (i ^ 5));
        cr_assert(r->down == (lane < 30 ? i + 2 : i) && r->up_in_eights == (i % 8 ? i - 1 : i));
        cr_assert_eq(r->wide_sum, 32 * (0x1p40 + first + 15.5));
        cr_assert(r->odd_lanes == 0xaaaaaaaa && r->any_first == (first == 0) && r->block_any_first);
        cr_assert(!taken[r->ticket]);
        taken[r->ticket] = true;
    }
    cr_assert_eq(rig_read(tickets, 1)[0], 0);
}

Test(threads, every_thread_of_an_odd_grid_runs_once)
{
    enum { THREADS = 4 * 3 * 2 * 5 * 7 * 3 };
    float *counts = rig_ramp(THREADS);
    for (int launch = 0; launch < SEEDS; launch++)
        CHECK_CUDA(launch_visit(NULL, counts, (dim3){ 4, 3, 2 }, (dim3){ 5, 7, 3 }));
    const float *results = rig_read(counts, THREADS);
    for (int i = 0; i < THREADS; i++)
        cr_assert_eq(results[i], i + SEEDS);
}

Test(threads, a_launch_past_the_limits_is_refused)
{
    const dim3 one = { 1, 1, 1 };
    CHECK_STATUS(launch_visit(NULL, NULL, (dim3){ 0, 1, 1 }, one), cudaErrorInvalidConfiguration);
    CHECK_STATUS(launch_visit(NULL, NULL, (dim3){ 1, 65536, 1 }, one), cudaErrorInvalidConfiguration);
    CHECK_STATUS(launch_visit(NULL, NULL, one, (dim3){ 33, 32, 1 }), cudaErrorInvalidConfiguration);
    CHECK_STATUS(cudaGetLastError(), cudaErrorInvalidConfiguration);
    CHECK_CUDA(launch_visit(NULL, rig_ramp(1024), one, (dim3){ 32, 32, 1 }));
    CHECK_CUDA(cudaDeviceSynchronize());
    CHECK_CUDA(cudaGetLastError());
}

Test(threads, a_tensor_core_multiplies_the_top_19_bits)
{
    float a[16 * 8];
    for (int i = 0; i < 16 * 8; i++)
        a[i] = (i + 1) * (1 + 0x1p-12f);
    float *c = rig_ramp(16 * 8);
    CHECK_CUDA(launch_mma(NULL, c, rig_upload(a, 16 * 8), rig_ramp(8 * 8)));
    const float *results = rig_read(c, 16 * 8);
    for (int i = 0; i < 16 * 8; i++) {
        int expected = i;
        for (int k = 0; k < 8; k++)
            expected += (i / 8 * 8 + k + 1) * (k * 8 + i % 8);
        cr_assert_eq(results[i], expected);
    }
}
