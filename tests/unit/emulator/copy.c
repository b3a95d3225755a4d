/* Copies and fills. Pinned memory is read or written when the copy runs; pageable memory, before the call returns. */
#include <string.h>

#include "allocation.h"
#include "calls.h"
#include "stream.h"

struct copy {
    void *to;
    const void *from; /* NULL for the bytes that follow this struct */
    size_t size;
};

struct fill {
    void *to;
    int value;
    size_t size;
};

static void run_copy(const void *data)
{
    const struct copy *copy = data;
    memcpy(copy->to, copy->from ? copy->from : copy + 1, copy->size);
}

static void run_fill(const void *data)
{
    const struct fill *fill = data;
    memset(fill->to, fill->value, fill->size);
}

static enum cudaMemcpyKind kind_between(enum emu_place to, enum emu_place from)
{
    if (from == EMU_DEVICE)
        return to == EMU_DEVICE ? cudaMemcpyDeviceToDevice : cudaMemcpyDeviceToHost;
    return to == EMU_DEVICE ? cudaMemcpyHostToDevice : cudaMemcpyHostToHost;
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, enum cudaMemcpyKind kind, cudaStream_t stream)
{
    EMU_TRY(emu_enter(__func__));
    EMU_REQUIRE(kind <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
    if (size == 0)
        return cudaSuccess;
    enum emu_place target = emu_place_of(to, size), source = emu_place_of(from, size);
    EMU_REQUIRE(to && from && target != EMU_OVERRUN && source != EMU_OVERRUN, cudaErrorInvalidValue);
    EMU_REQUIRE(kind == cudaMemcpyDefault || kind == kind_between(target, source), cudaErrorInvalidValue);
    if (target == EMU_PAGEABLE || source == EMU_PAGEABLE)
        EMU_TRY(emu_outside_capture());

    bool staged = source == EMU_PAGEABLE;
    struct copy copy = { to, staged ? NULL : from, size };
    EMU_TRY(emu_submit(stream, emu_work_new(run_copy, &copy, sizeof copy, from, staged ? size : 0)));
    return target == EMU_PAGEABLE ? emu_host_wait(emu_stream(stream)->last) : cudaSuccess;
}

cudaError_t cudaMemsetAsync(void *to, int value, size_t size, cudaStream_t stream)
{
    EMU_TRY(emu_enter(__func__));
    if (size == 0)
        return cudaSuccess;
    EMU_REQUIRE(emu_place_of(to, size) == EMU_DEVICE, cudaErrorInvalidValue);
    struct fill fill = { to, value, size };
    return emu_submit(stream, emu_work_new(run_fill, &fill, sizeof fill, NULL, 0));
}
