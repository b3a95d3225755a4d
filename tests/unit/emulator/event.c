/* An event stands for a task: of the queue, or of the capture in which it was recorded. */
#include "calls.h"
#include "stream.h"

struct CUevent_st {
    long task;    /* 0 until it is recorded */
    long capture; /* 0 for the queue */
};

static cudaError_t enter_event(const char *function, cudaEvent_t event)
{
    EMU_TRY(emu_enter(function));
    EMU_REQUIRE(event, cudaErrorInvalidResourceHandle);
    return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags)
{
    EMU_TRY(emu_enter(__func__));
    EMU_REQUIRE(flags <= (cudaEventBlockingSync | cudaEventDisableTiming), cudaErrorInvalidValue);
    *event = emu_handle_new(sizeof **event);
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    cudaError_t error = enter_event(__func__, event);
    if (event)
        emu_handle_free(event);
    return error;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    EMU_TRY(enter_event(__func__, event));
    EMU_TRY(emu_follow(stream, 0));
    if (emu_capturing(stream))
        *event = (struct CUevent_st){ stream->last_captured, stream->capture };
    else
        *event = (struct CUevent_st){ emu_stream(stream)->last, 0 };
    return cudaSuccess;
}

static void do_nothing(const void *data)
{
    (void)data;
}

/* Waiting for a captured event draws a stream into the capture. It starts with work, so that even an idle one has
 * something that must be joined. */
static cudaError_t fork_capture(cudaStream_t stream, cudaEvent_t event)
{
    EMU_REQUIRE(emu_capture.origin && event->capture == emu_capture.number, cudaErrorInvalidValue);
    EMU_REQUIRE(stream, cudaErrorStreamCaptureImplicit);
    if (emu_capturing(stream))
        return cudaSuccess;
    stream->capture = event->capture;
    stream->last_captured = 0;
    return emu_submit(stream, emu_work_new(do_nothing, "", 1, NULL, 0));
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags)
{
    EMU_TRY(enter_event(__func__, event));
    EMU_REQUIRE(flags == 0, cudaErrorInvalidValue);
    if (event->capture)
        EMU_TRY(fork_capture(stream, event));
    else
        EMU_REQUIRE(!event->task || !emu_capturing(stream), cudaErrorStreamCaptureIsolation);
    return emu_follow(stream, event->task);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    EMU_TRY(enter_event(__func__, event));
    EMU_REQUIRE(!event->capture, cudaErrorCapturedEvent);
    return emu_host_wait(event->task);
}

/* The device gets there in a few polls. */
cudaError_t cudaEventQuery(cudaEvent_t event)
{
    EMU_TRY(enter_event(__func__, event));
    EMU_REQUIRE(!event->capture, cudaErrorCapturedEvent);
    EMU_TRY(emu_outside_capture());
    if (emu_random() % 4 == 0)
        emu_queue_run(event->task);
    return emu_queue_done(event->task) ? cudaSuccess : cudaErrorNotReady;
}
