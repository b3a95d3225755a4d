#include "train/devices.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/text.h"
#include "capacity/capacity.h"
#include "device/host.h"
#include "gpu/gpu.h"

struct device_choice device_choice = { .name = "auto", .precision = "auto" };

static int thread_count(void)
{
    if (device_choice.threads > 0)
        return (int)device_choice.threads;
    const char *variable = getenv("OMP_NUM_THREADS"); /* it may be a list, of which the first counts */
    int64_t asked = variable ? strtoll(variable, NULL, 10) : 0, cpus = divide_up(capacity_millicpus(), 1000);
    return (int)MIN(asked > 0 ? MIN(asked, cpus) : cpus, CPU_THREADS_MAX);
}

struct err *devices_open_cpu(struct device **device)
{
    return cpu_open(thread_count(), device_choice.simd, device);
}

static struct err *read_precision(enum precision *precision)
{
    for (*precision = 0; precision_names[*precision]; ++*precision)
        if (strcasecmp(device_choice.precision, precision_names[*precision]) == 0)
            return NULL;
    return err_new(ERR_INVALID, "there is no precision '%s'; use --precision fp32, tf32 or bf16",
                   device_choice.precision);
}

/* -1 outside a job. */
static double gpus_of_job(void)
{
    double count;
    return getenv("GPU_COUNT") && text_to_double(getenv("GPU_COUNT"), &count) ? count : -1;
}

/* Leaves *device NULL if the CPU should be used. */
static struct err *try_gpu(enum precision precision, struct device **device)
{
    if (gpus_of_job() > 0)
        return err_wrap(gpu_open(precision, device), "this job was given a GPU, but cannot use it");
    AUTO(err) err = gpus_of_job() < 0 ? err_ignore(ERR_NOT_FOUND, gpu_open(precision, device)) : NULL;
    if (err)
        fprintf(stderr, "warning: using the CPU, since %s\n", err->message);
    return NULL;
}

struct err *devices_open(struct device **device)
{
    const char *name = device_choice.name;
    enum precision precision;
    TRY(read_precision(&precision));
    *device = NULL;
    if (text_equal(name, "cuda"))
        TRY(gpu_open(precision, device));
    else if (text_equal(name, "auto"))
        TRY(try_gpu(precision, device));
    else if (text_equal(name, "reference"))
        *device = host_reference_device();
    else if (!text_equal(name, "cpu"))
        return err_new(ERR_INVALID, "this build has no device '%s'; use --device auto, cuda, cpu or reference", name);
    if (!*device)
        TRY(devices_open_cpu(device));
    if ((*device)->on_host && gpus_of_job() > 0)
        fprintf(stderr, "warning: this job was given a GPU, which --device %s leaves idle\n", name);
    if (!(*device)->on_host && gpus_of_job() > 1)
        fprintf(stderr, "warning: this job was given %g GPUs, of which ffdl-learner uses one\n", gpus_of_job());
    if ((*device)->on_host && precision > PRECISION_FP32)
        fprintf(stderr, "warning: --precision %s is for a GPU; the CPU computes in fp32\n", precision_names[precision]);
    return NULL;
}
