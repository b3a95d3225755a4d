/* A convolution and its gradients by Winograd's method. */
#include "cpu/conv_gradient.h"
#include "cpu/winograd.h"

struct forward {
    const struct operands *conv;
    struct winograd winograd;
    struct tail tail;
    int tasks;
    float *scratch;
    int64_t task_floats;
};

static struct conv_sizes sizes_of(const struct call *call)
{
    const struct operands *conv = &call->stages[0];
    return conv_sizes(conv->attributes, &conv->in[0], &conv->in[1]);
}

bool cpu_winograd_accepts(const struct call *call)
{
    struct conv_sizes n = sizes_of(call);
    return winograd_suits(&n);
}

static struct forward plan_forward(const struct cpu *cpu, const struct call *call, struct carver *carver)
{
    struct conv_sizes n = sizes_of(call);
    struct forward job = { &call->stages[0], winograd_new(cpu->simd, carver, &n), .tasks = conv_tasks(cpu, &n) };
    job.task_floats = (WINOGRAD_PLANES + 1) * job.winograd.plane_floats;
    job.scratch = CARVE(carver, job.tasks * job.task_floats, float);
    return job;
}

static int64_t input_floats(const struct conv_sizes *n)
{
    return n->height * n->width * n->channels;
}

static void convolve_share(const void *context, int task, struct range share)
{
    const struct forward *job = context;
    const struct conv_sizes *n = &job->winograd.n;
    const int64_t each = n->out_height * n->out_width * n->filters;
    for (struct range images = { .end = share.first }; range_next(&images, share.end, job->winograd.stack);) {
        float *y = job->tail.out + images.first * each;
        struct ahead ahead = { 0 };
        ahead_add_samples(&ahead, job->conv->in[0].data, input_floats(n), range_after(images, share.end));
        ahead_add_samples(&ahead, job->tail.out, each, images);
        ahead_spread(&ahead, winograd_work(&job->winograd, range_length(images)));
        winograd_convolve(&job->winograd, job->scratch + task * job->task_floats, y,
                          floats_at(&job->conv->in[0], images.first * input_floats(n)), job->conv->in[2].data,
                          range_length(images), &ahead);
        tail_apply(&job->tail, images.first * each, y, range_length(images) * each);
    }
}

size_t cpu_winograd_workspace(const struct device *device, const struct call *call)
{
    struct carver carver = { 0 };
    plan_forward(cpu_of(device), call, &carver);
    return carver.used;
}

void cpu_winograd(struct device *device, const struct call *call)
{
    const struct cpu *cpu = cpu_of(device);
    struct forward job = plan_forward(cpu, call, CARVER(call->workspace));
    job.tail = tail_of(cpu, call, 1);
    winograd_prepare(cpu, call, &job.winograd);
    cpu_share(cpu, job.tasks, job.winograd.n.images, 1, convolve_share, &job);
}

/* dw is summed at the points, and transformed back at the end. dx is a convolution of dy with the weights reversed. */
struct backward {
    const struct conv_job *job;
    struct winograd forth, back;
    float *scratch; /* for each task, the planes of dw, of x and of dy */
    int64_t dw_floats, task_floats;
};

static struct conv_sizes reverse(const struct conv_sizes n)
{
    struct conv_sizes back = n;
    back.height = n.out_height, back.out_height = n.height;
    back.width = n.out_width, back.out_width = n.width;
    back.channels = n.filters, back.filters = n.channels;
    back.padding = n.size - 1 - n.padding;
    return back;
}

static struct backward plan_backward(const struct conv_job *job, struct carver *carver)
{
    const struct conv_sizes *n = &job->n;
    const struct conv_sizes reversed = reverse(*n);
    struct backward it = { job, winograd_new(job->simd, NULL, n),
                           .back = winograd_new(job->simd, job->wants_dx ? carver : NULL, &reversed) };
    it.dw_floats = odd_lines(n->channels * n->filters);
    it.task_floats = WINOGRAD_PLANES * (it.dw_floats + 2 * it.forth.plane_floats);
    it.scratch = CARVE(carver, job->tasks * it.task_floats, float);
    return it;
}

static int64_t measure(const struct conv_job *job, struct carver *carver)
{
    return plan_backward(job, carver).forth.stack;
}

static void add_dw(const struct backward *it, float *dw, const float *x, const float *dy, int64_t images, bool first,
                   struct ahead *ahead)
{
    const struct winograd *forth = &it->forth;
    const struct planes in = winograd_planes(forth, dw + WINOGRAD_PLANES * it->dw_floats, forth->n.channels);
    const struct planes out = winograd_planes(forth, in.data + WINOGRAD_PLANES * in.plane_stride, forth->n.filters);
    const int64_t width = simd_panels(forth->simd, NULL, 0, forth->n.filters).width;
    for (struct range chunk = { 0 }; winograd_next_chunk(forth, &chunk, images); first = false) {
        winograd_transform(forth, POINTS_FROM_INPUTS, in, x, NULL, chunk);
        winograd_transform(forth, POINTS_FROM_OUTPUTS, out, dy, NULL, chunk);
        for (int64_t plane = 0; plane < WINOGRAD_PLANES; plane++)
            forth->simd->multiply(&(struct product){
                .rows = forth->n.channels,
                .columns = forth->n.filters,
                .depth = range_length(chunk),
                .a = in.data + plane * in.plane_stride,
                .a_rows = { 1 },
                .a_steps = { in.row_stride },
                .b = { out.data + plane * out.plane_stride, width, out.row_stride, width },
                .c = dw + plane * it->dw_floats,
                .c_rows = { forth->n.filters },
                .add = !first,
                .ahead = ahead,
            });
    }
}

static void derive_share(const void *context, int task, struct range share)
{
    const struct backward *it = context;
    const struct conv_job *job = it->job;
    float *dw = it->scratch + task * it->task_floats;
    for (struct range images = { .end = share.first }; range_next(&images, share.end, it->forth.stack);) {
        const float *dy = conv_take_dy(job, task, images);
        int64_t at = images.first * input_floats(&job->n);
        struct ahead ahead = conv_look_ahead(job, images, share, winograd_work(&it->forth, range_length(images)));
        add_dw(it, dw, job->x + at, dy, range_length(images), images.first == share.first, &ahead);
        if (job->dx)
            winograd_convolve(&it->back, dw + WINOGRAD_PLANES * it->dw_floats, job->dx + at, dy, NULL,
                              range_length(images), &ahead);
    }
    int64_t count = job->n.channels * job->n.filters;
    struct patch window = planes_patch(partial_of(job->dw, task), count, WINOGRAD_WINDOW);
    struct patch points = planes_patch(dw, it->dw_floats, WINOGRAD_POINTS);
    job->simd->transform[POINTS_TO_WINDOW](&window, &points, NULL, count);
}

static void run(const struct conv_job *job)
{
    struct backward it = plan_backward(job, CARVER(job->own_memory));
    if (job->dx)
        winograd_set_weights(job->cpu, &it.back, job->w, true);
    cpu_share(job->cpu, job->tasks, job->n.images, 1, derive_share, &it);
}

const struct conv_method conv_by_winograd = { measure, run, .takes_pooled = false };
