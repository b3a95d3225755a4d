/* Max pooling on its own. Behind a convolution it is part of that kernel. */
#include "ops/max_pool.h"

#include <string.h>

#include "cpu/kernels.h"

struct job {
    const struct simd *simd;
    const struct tensor *image, *pooled; /* x and y, or dx and dy */
    int32_t *winners;
    struct pool_window window;
};

static float *line_in_image(const struct job *job, int64_t image, int64_t line)
{
    int64_t row = image * job->image->shape.dims[1] + line * job->window.size;
    return (float *)job->image->data + row * job->window.row_stride;
}

static void pool_share(const void *context, int task, int tasks)
{
    const struct job *job = context;
    const int64_t *dims = job->pooled->shape.dims;
    struct range images = range_share(dims[0], 1, task, tasks);
    for (int64_t image = images.first; image < images.end; image++)
        for (int64_t line = 0; line < dims[1]; line++) {
            int64_t at = (image * dims[1] + line) * dims[2] * dims[3];
            job->simd->pool((float *)job->pooled->data + at, job->winners + at, line_in_image(job, image, line),
                            &job->window, dims[2]);
        }
}

static void unpool_share(const void *context, int task, int tasks)
{
    const struct job *job = context;
    const int64_t *dims = job->pooled->shape.dims;
    struct range images = range_share(dims[0], 1, task, tasks);
    for (int64_t image = images.first; image < images.end; image++) {
        memset(line_in_image(job, image, 0), 0, tensor_bytes(job->image) / dims[0]); /* for what no window covers */
        for (int64_t line = 0; line < dims[1]; line++) {
            int64_t at = (image * dims[1] + line) * dims[2] * dims[3];
            job->simd->unpool(line_in_image(job, image, line), (float *)job->pooled->data + at, NULL, job->winners + at,
                              &job->window, dims[2]);
        }
    }
}

static void run(struct device *device, const struct max_pool_attributes *attributes, struct job *job, pool_task *share)
{
    const struct cpu *cpu = cpu_of(device);
    const int64_t *dims = job->image->shape.dims;
    job->simd = cpu->simd;
    job->window = (struct pool_window){
        .size = attributes->size,
        .channels = dims[3],
        .row_stride = dims[2] * dims[3],
        .pixel_stride = dims[3],
    };
    pool_run(cpu->pool, cpu_tasks(cpu, (double)tensor_count(job->image) * WORK_PER_ELEMENT, dims[0]), share, job);
}

void cpu_max_pool(struct device *device, const struct call *call)
{
    const struct operands *o = &call->stages[0];
    struct job job = { .image = &o->in[0], .pooled = &o->out[0], .winners = o->out[1].data };
    run(device, o->attributes, &job, pool_share);
}

void cpu_max_pool_gradient(struct device *device, const struct call *call)
{
    const struct operands *o = &call->stages[0];
    struct job job = { .image = &o->out[0], .pooled = &o->in[0], .winners = o->in[1].data };
    run(device, o->attributes, &job, unpool_share);
}
