#include "rig.h"

static cudaStream_t main_stream, side_stream;
static cudaEvent_t event;
static float *value;

static void set_up(void)
{
    main_stream = rig_stream();
    side_stream = rig_stream();
    event = rig_event();
    value = rig_ramp(2);
}

TestSuite(streams, .init = set_up);

static void order(cudaStream_t first, cudaStream_t second)
{
    CHECK_CUDA(cudaEventRecord(event, first));
    CHECK_CUDA(cudaStreamWaitEvent(second, event, 0));
}

/* The side stream makes value[0] one more than value[1], and the main stream then makes value[1] one more than that. */
static void add_two(bool with_event)
{
    order(main_stream, side_stream);
    CHECK_CUDA(launch_add(side_stream, value, value + 1, 1, 1, 1));
    if (with_event)
        order(side_stream, main_stream);
    CHECK_CUDA(launch_add(main_stream, value + 1, value, 1, 1, 1));
    order(side_stream, main_stream);
}

static cudaGraphExec_t capture_add_two(bool with_event)
{
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    CHECK_CUDA(cudaStreamBeginCapture(main_stream, cudaStreamCaptureModeGlobal));
    add_two(with_event);
    CHECK_CUDA(cudaStreamEndCapture(main_stream, &graph));
    CHECK_CUDA(cudaGraphInstantiateWithFlags(&exec, graph, 0));
    CHECK_CUDA(cudaGraphDestroy(graph));
    return exec;
}

/* Under how many seeds three rounds go wrong. */
static int wrong_seeds(bool with_event, bool as_graph)
{
    cudaGraphExec_t exec = as_graph ? capture_add_two(with_event) : NULL;
    int wrong = 0;
    for (int seed = 0; seed < SEEDS; seed++) {
        emulator_seed(seed);
        CHECK_CUDA(cudaMemsetAsync(value, 0, 2 * sizeof *value, main_stream));
        for (int round = 0; round < 3; round++)
            if (exec)
                CHECK_CUDA(cudaGraphLaunch(exec, main_stream));
            else
                add_two(with_event);
        wrong += rig_read(value, 2)[1] != 6;
    }
    if (exec)
        CHECK_CUDA(cudaGraphExecDestroy(exec));
    return wrong;
}

Test(streams, a_missing_event_gives_a_wrong_result_under_many_seeds)
{
    cr_assert_eq(wrong_seeds(true, false), 0);
    cr_assert_gt(wrong_seeds(false, false), SEEDS / 4);
}

Test(streams, so_does_a_missing_edge_of_a_graph)
{
    cr_assert_eq(wrong_seeds(true, true), 0);
    cr_assert(emulator_counters.kernel_launches == 2 && emulator_counters.graph_launches == 3 * SEEDS);
    cr_assert_gt(wrong_seeds(false, true), SEEDS / 4);
}

Test(streams, a_result_is_there_only_once_the_host_has_waited)
{
    float *pinned;
    CHECK_CUDA(cudaMallocHost((void **)&pinned, sizeof *pinned));
    CHECK_CUDA(cudaMemcpyAsync(pinned, value + 1, sizeof *pinned, cudaMemcpyDeviceToHost, main_stream));
    CHECK_CUDA(cudaEventRecord(event, main_stream));
    CHECK_CUDA(cudaStreamSynchronize(side_stream));
    cr_assert_neq(*pinned, 1);
    while (cudaEventQuery(event) == cudaErrorNotReady)
        cr_assert_neq(*pinned, 1);
    cr_assert_eq(*pinned, 1);
}

Test(streams, the_legacy_stream_keeps_in_step_with_blocking_streams)
{
    CHECK_CUDA(cudaStreamCreateWithFlags(&side_stream, cudaStreamDefault));
    for (int round = 0; round < SEEDS; round++) {
        CHECK_CUDA(launch_add(side_stream, value, value + 1, 1, 1, 1));
        CHECK_CUDA(launch_add(NULL, value + 1, value, 1, 1, 1));
    }
    cr_assert_eq(rig_read(value, 2)[1], 1 + 2 * SEEDS);
}

#define CHECK_SPOILS_CAPTURE(call, error) \
    do { \
        cudaGraph_t graph; \
        CHECK_CUDA(cudaStreamBeginCapture(main_stream, cudaStreamCaptureModeThreadLocal)); \
        CHECK_STATUS(call, error); \
        CHECK_STATUS(launch_add(main_stream, value, value, 1, 1, 1), cudaErrorStreamCaptureInvalidated); \
        CHECK_STATUS(cudaStreamEndCapture(main_stream, &graph), cudaErrorStreamCaptureInvalidated); \
        cr_assert_null(graph); \
    } while (0)

Test(streams, a_host_wait_an_allocation_or_a_pageable_copy_spoils_a_capture)
{
    const cudaError_t refused = cudaErrorStreamCaptureUnsupported;
    void *memory;
    float host = 0;
    CHECK_CUDA(cudaEventRecord(event, side_stream));
    CHECK_SPOILS_CAPTURE(cudaStreamSynchronize(main_stream), refused);
    CHECK_SPOILS_CAPTURE(cudaEventSynchronize(event), refused);
    CHECK_SPOILS_CAPTURE(cudaDeviceSynchronize(), refused);
    CHECK_SPOILS_CAPTURE(cudaMalloc(&memory, 4), refused);
    CHECK_SPOILS_CAPTURE(cudaFree(value), refused);
    CHECK_SPOILS_CAPTURE(cudaMemcpyAsync(value, &host, 4, cudaMemcpyHostToDevice, main_stream), refused);
    CHECK_SPOILS_CAPTURE(cudaStreamWaitEvent(main_stream, event, 0), cudaErrorStreamCaptureIsolation);
    cr_assert_eq(wrong_seeds(true, true), 0);
}

Test(streams, a_capture_must_join_what_it_forked)
{
    cudaGraph_t graph;
    CHECK_CUDA(cudaStreamBeginCapture(main_stream, cudaStreamCaptureModeGlobal));
    order(main_stream, side_stream);
    CHECK_CUDA(launch_add(side_stream, value, value, 1, 1, 1));
    CHECK_STATUS(cudaStreamEndCapture(main_stream, &graph), cudaErrorStreamCaptureUnjoined);
    CHECK_STATUS(cudaEventSynchronize(event), cudaErrorCapturedEvent);
    cr_assert_eq(*rig_read(value, 1), 0);
}

Test(streams, even_a_stream_that_was_given_no_work)
{
    cudaGraph_t graph;
    CHECK_CUDA(cudaStreamBeginCapture(main_stream, cudaStreamCaptureModeGlobal));
    order(main_stream, side_stream);
    CHECK_STATUS(cudaStreamEndCapture(main_stream, &graph), cudaErrorStreamCaptureUnjoined);
}
