#include "cpu/tail.h"

#include <math.h>
#include <string.h>

#include "ops/dropout.h"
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

static void apply_map(const struct tail *tail, const struct tail_op *op, int64_t at, const float *from, int64_t count)
{
    const struct operands *o = op->operands;
    tail->simd->map[op->map](tail->out + at, from, o->n_in > 1 ? floats_at(&o->in[1], at) : NULL, count);
}

static void apply_dropout(const struct tail *tail, const struct tail_op *op, int64_t at, const float *from,
                          int64_t count)
{
    const struct dropout_attributes *dropout = op->operands->attributes;
    uint64_t key = dropout_step_key(dropout, *(const int64_t *)op->operands->in[1].data);
    tail->simd->dropout(tail->out + at, from, (uint32_t)at, key, dropout->threshold, dropout->scale, count);
}

static void apply_adam(const struct tail *tail, const struct tail_op *op, int64_t at, const float *from, int64_t count)
{
    const struct tensor *out = op->operands->out;
    tail->simd->adam(floats_at(&out[0], at), floats_at(&out[1], at), floats_at(&out[2], at), from, &tail->adam, count);
}

static void apply_sgd(const struct tail *tail, const struct tail_op *op, int64_t at, const float *from, int64_t count)
{
    const struct tensor *out = op->operands->out;
    tail->simd->sgd(floats_at(&out[0], at), out[1].data ? floats_at(&out[1], at) : NULL, from, &tail->sgd, count);
}

static const struct {
    const char *name;
    struct tail_op op;
} known[] = {
    { "adam", { .apply = apply_adam } },
    { "sgd", { .apply = apply_sgd } },
    { "add", { apply_map, .map = MAP_ADD } },
    { "relu", { apply_map, .map = MAP_RELU } },
    { "relu_gradient", { apply_map, .map = MAP_RELU_GRADIENT } },
    { "gelu", { apply_map, .map = MAP_GELU } },
    { "gelu_gradient", { apply_map, .map = MAP_GELU_GRADIENT } },
    { "sigmoid", { apply_map, .map = MAP_SIGMOID } },
    { "sigmoid_gradient", { apply_map, .map = MAP_SIGMOID_GRADIENT } },
    { "tanh", { apply_map, .map = MAP_TANH } },
    { "tanh_gradient", { apply_map, .map = MAP_TANH_GRADIENT } },
    { "dropout", { .apply = apply_dropout } },
};

static struct tail_op find_op(const char *name)
{
    size_t i = 0;
    while (strcmp(known[i].name, name) != 0) {
        i++;
        assert(i < COUNT(known));
    }
    return known[i].op;
}

static void prepare_update(struct tail *tail, const struct tail_op *op)
{
    const struct operands *o = op->operands;
    const struct sgd_attributes *sgd = o->attributes;
    float rate = *floats_at(&o->in[1], 0), scale = o->n_in > 3 ? *floats_at(&o->in[3], 0) : 1;
    if (op->apply == apply_adam)
        tail->adam = adam_step(o->attributes, rate, scale, *(const int64_t *)o->in[2].data);
    else
        tail->sgd = (struct sgd_step){ { scale, sgd->l2 }, rate, sgd->momentum };
    tail->out = NULL;
    for (int i = 0; i < o->n_out; i++)
        tail->touched[tail->n_touched++] = o->out[i].data;
}

struct tail tail_of(const struct cpu *cpu, const struct call *call, int first_stage)
{
    struct tail tail = { .simd = cpu->simd, .out = call_last(call)->out[0].data };
    for (int stage = first_stage; stage < call->n_stages; stage++) {
        struct tail_op *op = &tail.ops[tail.n_ops++];
        *op = find_op(call->nodes[stage]->op->name);
        op->operands = &call->stages[stage];
        if (op->apply == apply_adam || op->apply == apply_sgd)
            prepare_update(&tail, op);
        else if (op->apply == apply_map && op->operands->n_in > 1)
            tail.touched[tail.n_touched++] = op->operands->in[1].data;
    }
    return tail;
}

void tail_apply(const struct tail *tail, int64_t at, const float *from, int64_t count)
{
    enum { PIECE = 1024 }; /* which stays in the nearest cache from one op to the next */
    if (tail->n_ops == 0 && from != tail->out + at)
        memcpy(tail->out + at, from, count * sizeof *from);
    for (int64_t done = 0; done < count; done += PIECE)
        for (int i = 0; i < tail->n_ops; i++)
            tail->ops[i].apply(tail, &tail->ops[i], at + done, i == 0 ? from + done : tail->out + at + done,
                               MIN(PIECE, count - done));
}

struct sum_job {
    const struct tail *tail;
    const struct partials *partials;
};

static void sum_share(const void *context, int task, struct range share)
{
    enum { PIECE = 1024 };
    const struct sum_job *job = context;
    const struct partials *parts = job->partials;
    for (int64_t at = share.first; at < share.end; at += PIECE) {
        int64_t count = MIN(PIECE, share.end - at);
        int own = MIN(task, parts->count - 1); /* the part that is likely to be in this thread's cache */
        float *sums = parts->first + own * parts->stride + at;
        for (int i = 0; i < parts->count; i++)
            if (i != own)
                job->tail->simd->map[MAP_ADD](sums, sums, parts->first + i * parts->stride + at, count);
        tail_apply(job->tail, at, sums, count);
    }
}

void tail_apply_to_sum(const struct cpu *cpu, const struct tail *tail, struct partials partials, int64_t count)
{
    int tasks = cpu_tasks(cpu, (double)count * partials.count * WORK_PER_ELEMENT, divide_up(count, FLOATS_PER_LINE));
    cpu_share(cpu, tasks, count, FLOATS_PER_LINE, sum_share, &(struct sum_job){ tail, &partials });
}
