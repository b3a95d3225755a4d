#include "cpu/conv_gradient.h"

#include <string.h>

#include "cpu/winograd.h"
#include "ops/max_pool.h"

static struct conv_job describe(const struct cpu *cpu, const struct call *call)
{
    const struct operands *conv = call_last(call);
    const struct operands *relu = call_stage(call, "relu_gradient"), *pool = call_stage(call, "max_pool_gradient");
    struct conv_job job = {
        .cpu = cpu,
        .simd = cpu->simd,
        .n = conv_sizes(conv->attributes, &conv->in[1], &conv->in[2]),
        .x = conv->in[1].data,
        .w = conv->in[2].data,
        .dx = conv->out[2].data,
        .wants_dx = conv->n_out > 2,
        .dy = &call->stages[0].in[0],
        .gate = relu ? relu->in[1].data : NULL,
        .winners = pool ? pool->in[1].data : NULL,
        .pool = pool ? ((const struct max_pool_attributes *)pool->attributes)->size : 1,
    };
    job.tasks = conv_tasks(cpu, &job.n);
    job.method = winograd_suits(&job.n) ? &conv_by_winograd : winners_suit(&job) ? &conv_by_winners : &conv_by_tiles;
    return job;
}

static struct partials carve_partials(struct carver *carver, int tasks, const struct tensor *like)
{
    int64_t stride = odd_lines(tensor_count(like));
    return (struct partials){ CARVE(carver, tasks * stride, float), stride, tasks };
}

static struct conv_job plan(const struct cpu *cpu, const struct call *call, struct carver *carver)
{
    struct conv_job job = describe(cpu, call);
    struct carver own = { 0 };
    int64_t stack = job.method->measure(&job, &own);
    job.own_memory = carve_bytes(carver, own.used);
    job.dw = carve_partials(carver, job.tasks, &call_last(call)->out[0]);
    job.db = carve_partials(carver, job.tasks, &call_last(call)->out[1]);
    job.made_stride = call->n_stages > 1 ? odd_lines(stack * job.n.out_height * job.n.out_width * job.n.filters) : 0;
    job.made = CARVE(carver, job.tasks * job.made_stride, float);
    job.norm_memory = carve_bytes(carver, call_stage(call, "batch_norm_gradient") ? norm_workspace(cpu, job.dy) : 0);
    return job;
}

static void unpool(const struct conv_job *job, float *to, struct range images)
{
    const struct conv_sizes *n = &job->n;
    const struct pool_window window = { job->pool, n->filters, .row_stride = n->out_width * n->filters };
    const int64_t *dims = job->dy->shape.dims;
    if (n->out_height % job->pool != 0 || n->out_width % job->pool != 0)
        memset(to, 0, range_length(images) * n->out_height * window.row_stride * sizeof *to);
    for (int64_t image = images.first; image < images.end; image++, to += n->out_height * window.row_stride)
        for (int64_t line = 0; line < dims[1]; line++) {
            int64_t at = (image * dims[1] + line) * dims[2] * dims[3];
            job->simd->unpool(to + line * job->pool * window.row_stride, floats_at(job->dy, at),
                              job->gate ? job->gate + at : NULL, job->winners + at, &window, dims[2]);
        }
}

const float *conv_take_dy(const struct conv_job *job, int task, struct range images)
{
    int64_t each = tensor_count(job->dy) / job->n.images, at = images.first * each, count = range_length(images) * each;
    float *dy = job->made + task * job->made_stride;
    if (job->norm.dy) {
        norm_input_gradient(&job->norm, dy, (struct range){ at, at + count });
    } else if (job->winners && !job->method->takes_pooled) {
        unpool(job, dy, images);
        count = range_length(images) * job->n.out_height * job->n.out_width * job->n.filters;
    } else if (job->gate) {
        job->simd->map[MAP_RELU_GRADIENT](dy, floats_at(job->dy, at), job->gate + at, count);
    } else {
        dy = floats_at(job->dy, at);
    }
    job->simd->add_rows(partial_of(job->db, task), dy, job->n.filters, count / job->n.filters, job->n.filters);
    return dy;
}

struct ahead conv_look_ahead(const struct conv_job *job, struct range images, struct range share, int64_t work)
{
    int64_t inputs = job->n.height * job->n.width * job->n.channels, outputs = tensor_count(job->dy) / job->n.images;
    struct range next = range_after(images, share.end);
    struct ahead ahead = { 0 };
    ahead_add_samples(&ahead, job->x, inputs, next);
    ahead_add_samples(&ahead, job->dy->data, outputs, next);
    ahead_add_samples(&ahead, job->gate, outputs, next);
    ahead_add_samples(&ahead, job->norm.x, outputs, next);
    ahead_add_samples(&ahead, job->dx, inputs, images);
    ahead_spread(&ahead, job->dx ? 2 * work : work);
    return ahead;
}

size_t cpu_conv_gradient_workspace(const struct device *device, const struct call *call)
{
    struct carver carver = { 0 };
    plan(cpu_of(device), call, &carver);
    return carver.used;
}

void cpu_conv_gradient(struct device *device, const struct call *call)
{
    const struct cpu *cpu = cpu_of(device);
    struct conv_job job = plan(cpu, call, CARVER(call->workspace));
    if (call_stage(call, "batch_norm_gradient"))
        job.norm = norm_derive(cpu, call, job.norm_memory);
    memset(job.db.first, 0, job.tasks * job.db.stride * sizeof(float));
    job.method->run(&job);
    for (int i = 0; i < 2; i++) {
        const struct tensor *gradient = &call_last(call)->out[i];
        struct tail tail = tail_into(cpu, gradient);
        tail_apply_to_sum(cpu, &tail, i == 0 ? job.dw : job.db, tensor_count(gradient));
    }
}
