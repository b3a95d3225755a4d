#include "device/host.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/text.h"

struct err *host_alloc(struct device *device, size_t bytes, void **memory)
{
    (void)device;
    void *block = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED) {
        AUTO(arena) scratch = arena_new();
        return err_new(ERR_INVALID, "the system refused %s of memory; use a smaller batch_size or model",
                       text_from_bytes(scratch, (int64_t)bytes));
    }
    madvise(block, bytes, MADV_HUGEPAGE); /* only for speed, so it may fail */
    *memory = block;
    return NULL;
}

void host_release(struct device *device, void *memory, size_t bytes)
{
    (void)device;
    munmap(memory, bytes);
}

struct err *host_copy(struct device *device, void *to, const void *from, size_t bytes)
{
    (void)device;
    memcpy(to, from, bytes);
    return NULL;
}

struct err *host_run(struct device *device, const struct call *calls, size_t count)
{
    for (const struct call *call = calls; call < calls + count; call++)
        if (call->kernel)
            call->kernel->run(device, call);
        else
            call->nodes[0]->op->reference(&call->stages[0]);
    return NULL;
}

static void close_reference(struct device *device)
{
    free(device);
}

struct device *host_reference_device(void)
{
    static const struct device_ops ops = { host_alloc, host_release, host_copy, host_copy, host_run, close_reference };
    static const struct kernel *const none[] = { NULL };
    struct device *device = memory_new(sizeof *device);
    *device = (struct device){ .ops = &ops, .description = "reference loops", .kernels = none, .on_host = true };
    return device;
}
