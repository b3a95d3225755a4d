#include "train/devices.h"

#include <stdlib.h>

#include "base/text.h"
#include "capacity/capacity.h"
#include "device/host.h"

struct device_choice device_choice = { .name = "auto" };

static int thread_count(void)
{
    if (device_choice.threads > 0)
        return (int)device_choice.threads;
    const char *variable = getenv("OMP_NUM_THREADS"); /* it may be a list, of which the first counts */
    int64_t asked = variable ? strtoll(variable, NULL, 10) : 0, cpus = divide_up(capacity_millicpus(), 1000);
    return (int)MIN(asked > 0 ? MIN(asked, cpus) : cpus, CPU_THREADS_MAX);
}

struct err *devices_open(struct device **device)
{
    const char *name = device_choice.name;
    if (text_equal(name, "auto") || text_equal(name, "cpu"))
        return cpu_open(thread_count(), device_choice.simd, device);
    if (!text_equal(name, "reference"))
        return err_new(ERR_INVALID, "this build has no device '%s'; use --device auto, cpu or reference", name);
    *device = host_reference_device();
    return NULL;
}
