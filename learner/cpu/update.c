#include "cpu/update.h"

#include <math.h>

#include "ops/optimizers.h"

/* m / w1 / (sqrt(v / w2) + epsilon), rearranged to need one root and one division for each element. */
static struct adam_step adam_step(const struct adam_attributes *adam, double rate, float scale, int64_t step)
{
    double mean_weight = 1 - pow(adam->beta1, (double)step), root_weight = sqrt(1 - pow(adam->beta2, (double)step));
    return (struct adam_step){
        .terms = { scale, adam->l2 },
        .keep = 1 - rate * adam->decay,
        .beta1 = adam->beta1,
        .beta2 = adam->beta2,
        .gain1 = 1 - adam->beta1,
        .gain2 = 1 - adam->beta2,
        .rate = rate * root_weight / mean_weight,
        .epsilon = adam->epsilon * root_weight,
    };
}

struct updater updater_of(const struct cpu *cpu, const struct call *call)
{
    const struct operands *operands = call_last(call);
    struct updater updater = {
        .simd = cpu->simd,
        .parameter = operands->out[0].data,
        .state = { operands->out[1].data, operands->out[2].data },
        .is_adam = call_stage(call, "adam") != NULL,
    };
    const struct sgd_attributes *sgd = operands->attributes;
    float rate = *(const float *)operands->in[1].data,
          scale = operands->n_in > 3 ? *(const float *)operands->in[3].data : 1;
    if (updater.is_adam)
        updater.adam = adam_step(operands->attributes, rate, scale, *(const int64_t *)operands->in[2].data);
    else
        updater.sgd = (struct sgd_step){ { scale, sgd->l2 }, rate, sgd->momentum };
    return updater;
}

void updater_apply(const struct updater *updater, int64_t first, const float *gradient, int64_t count)
{
    float *parameter = updater->parameter + first, *const *state = updater->state;
    if (updater->is_adam)
        updater->simd->adam(parameter, state[0] + first, state[1] + first, gradient, &updater->adam, count);
    else
        updater->simd->sgd(parameter, state[0] ? state[0] + first : NULL, gradient, &updater->sgd, count);
}

struct job {
    struct updater updater;
    const struct tensor *gradient;
};

static void update_share(const void *context, int task, int tasks)
{
    const struct job *job = context;
    struct range share = range_share(tensor_count(job->gradient), SIMD_LANES_MAX, task, tasks);
    updater_apply(&job->updater, share.first, (const float *)job->gradient->data + share.first,
                  share.end - share.first);
}

void cpu_update(struct device *device, const struct call *call)
{
    const struct cpu *cpu = cpu_of(device);
    struct job job = { updater_of(cpu, call), &call->stages[0].in[0] };
    int64_t count = tensor_count(job.gradient);
    pool_run(cpu->pool, cpu_tasks(cpu, 2.0 * WORK_PER_ELEMENT * count, count), update_share, &job);
}
