#include "cpu/cpu.h"
#include "cpu/kernels.h"

struct job {
    const struct simd *simd;
    struct point_losses start;
    struct point_losses *sums; /* for each task */
};

static void loss_share(const void *context, int task, struct range share)
{
    enum { PIECE = 512 }; /* so that no float sums many terms */
    const struct job *job = context;
    struct point_losses losses = job->start;
    for (struct range piece = { .end = share.first }; range_next(&piece, share.end, PIECE);)
        job->simd->point_losses(&losses, piece.first, range_length(piece));
    job->sums[task] = losses;
}

struct scale_job {
    const struct simd *simd;
    float *to;
    const float *from;
    float factor;
};

static void scale_share(const void *context, int task, struct range share)
{
    (void)task;
    const struct scale_job *job = context;
    job->simd->scale(job->to + share.first, job->from + share.first, job->factor, range_length(share));
}

static void scale(const struct cpu *cpu, const struct tensor *to, const struct tensor *from, float factor)
{
    cpu_share(cpu, cpu_tasks_to_stream(cpu, to, tensor_count(to)), tensor_count(to), FLOATS_PER_LINE, scale_share,
              &(struct scale_job){ cpu->simd, to->data, from->data, factor });
}

void cpu_pointwise_loss(struct device *device, const struct call *call)
{
    const struct cpu *cpu = cpu_of(device);
    const struct operands *o = &call->stages[0];
    struct point_losses sums[CPU_THREADS_MAX], all = {
        .outputs = o->in[0].data,
        .labels = o->in[1].data,
        .slopes = o->out[1].data,
        .whole_labels = o->in[1].type == DTYPE_I32,
        .binary = call_stage(call, "binary_cross_entropy") != NULL,
    };
    int64_t count = tensor_count(&o->in[0]);
    int tasks = cpu_tasks_to_stream(cpu, &o->in[0], count);
    cpu_share(cpu, tasks, count, FLOATS_PER_LINE, loss_share, &(struct job){ cpu->simd, all, sums });
    for (int task = 0; task < tasks; task++) {
        all.total += sums[task].total;
        all.labelled += sums[task].labelled;
    }
    double share = 1 / (double)MAX(all.labelled, 1);
    *floats_at(&o->out[0], 0) = (float)(all.total * share);
    scale(cpu, &o->out[1], &o->out[1], (float)share);
}

void cpu_loss_gradient(struct device *device, const struct call *call)
{
    const struct operands *o = &call->stages[0];
    scale(cpu_of(device), &o->out[0], &o->in[1], *floats_at(&o->in[0], 0));
}
