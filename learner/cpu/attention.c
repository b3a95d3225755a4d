/* A task takes whole heads, and a head's queries a band at a time. Where the op is causal, each strip of a product
 * stops at the last key that it can see, which saves nearly half of the work. */
#include "ops/attention.h"

#include <math.h>

#include "cpu/kernels.h"

enum { BAND_STRIPS = 8 };
enum part { QUERIES, KEYS, VALUES, GRADIENTS, PART_COUNT };

/* One task's view of one head. */
struct head {
    const struct simd *simd;
    struct attention_attributes n;
    int64_t width, band, stride; /* the last is between the rows of a band */
    float scale;
    struct panels packed[PART_COUNT]; /* a row for each position */
    struct panels across;             /* the keys or the values, a column for each position */
    float *scores;                    /* a band of them, or of their gradients */
    int64_t in_qkv, in_y, in_weights; /* where the head starts */
    struct ahead *ahead;
};

struct job {
    const struct simd *simd;
    const struct call *call;
    int tasks;
    size_t task_bytes;
};

static struct head carve_head(const struct job *job, struct carver *carver)
{
    const struct simd *simd = job->simd;
    const struct attention_attributes *n = job->call->stages[0].attributes;
    struct head head = { simd, *n, .width = n->heads * n->head_size, .scale = 1 / sqrtf((float)n->head_size) };
    head.band = BAND_STRIPS * simd->tile_rows;
    head.stride = odd_lines(n->length);
    for (int i = 0; i < PART_COUNT; i++)
        head.packed[i] = carve_panels(carver, simd, n->length, n->head_size);
    head.across = carve_panels(carver, simd, n->head_size, n->length);
    head.scores = CARVE(carver, head.band * head.stride, float);
    return head;
}

static struct job plan(const struct cpu *cpu, const struct call *call)
{
    const struct attention_attributes *n = call->stages[0].attributes;
    int64_t heads = n->samples * n->heads;
    double work = (double)heads * (double)(n->length * n->length) * (double)(n->head_size + WORK_PER_ELEMENT);
    struct job job = { cpu->simd, call, .tasks = cpu_tasks(cpu, work, heads) };
    struct carver carver = { 0 };
    carve_head(&job, &carver);
    job.task_bytes = carver.used;
    return job;
}

size_t cpu_attention_workspace(const struct device *device, const struct call *call)
{
    struct job job = plan(cpu_of(device), call);
    return job.tasks * job.task_bytes;
}

static void move_to(struct head *head, int64_t number)
{
    int64_t sample = number / head->n.heads * head->n.length * head->width;
    int64_t column = number % head->n.heads * head->n.head_size;
    head->in_qkv = 3 * sample + column;
    head->in_y = sample + column;
    head->in_weights = number * head->n.length * head->n.length;
}

static int64_t keys_before(const struct head *head, int64_t end_of_queries)
{
    return head->n.causal ? end_of_queries : head->n.length;
}

static void pack_part(const struct head *head, enum part part, const float *from, int64_t stride)
{
    head->simd->pack(head->packed[part], (struct matrix){ from, stride, 1 }, head->n.length, head->n.head_size);
}

static void pack_across(const struct head *head, const float *from)
{
    head->simd->pack(head->across, (struct matrix){ from, 1, 3 * head->width }, head->n.head_size, head->n.length);
}

/* The product of each query's row of `a` with every key's column of `across`. */
static void compare(const struct head *head, struct range queries, float *to, const float *a, int64_t a_stride)
{
    head->simd->multiply(&(struct product){
        .rows = range_length(queries),
        .columns = keys_before(head, queries.end),
        .depth = head->n.head_size,
        .a = a + queries.first * a_stride,
        .a_rows = { a_stride },
        .a_steps = { 1 },
        .b = head->across,
        .c = to,
        .c_rows = { head->stride },
        .ahead = head->ahead,
    });
}

/* For each query, the sum of the keys' rows of `part`, each times the query's factor for it. */
static void mix(const struct head *head, struct range queries, float *to, int64_t to_stride, const float *factors,
                int64_t stride, enum part part)
{
    head->simd->multiply(&(struct product){
        .rows = range_length(queries),
        .columns = head->n.head_size,
        .depth = keys_before(head, queries.end),
        .a = factors,
        .a_rows = { stride },
        .a_steps = { 1 },
        .b = head->packed[part],
        .c = to + queries.first * to_stride,
        .c_rows = { to_stride },
        .ahead = head->ahead,
    });
}

/* The transpose of mix() for a whole band: each key gains the queries' rows of `part`. */
static void spread(const struct head *head, struct range band, float *to, const float *factors, int64_t stride,
                   enum part part)
{
    for (int64_t key = 0, keys = keys_before(head, band.end); key < keys; key += head->simd->tile_rows) {
        int64_t query = head->n.causal ? MAX(key, band.first) : band.first;
        struct panels rows = head->packed[part];
        rows.data += query * rows.row_stride;
        head->simd->multiply(&(struct product){
            .rows = MIN(head->simd->tile_rows, keys - key),
            .columns = head->n.head_size,
            .depth = band.end - query,
            .a = factors + (query - band.first) * stride + key,
            .a_rows = { 1 },
            .a_steps = { stride },
            .b = rows,
            .c = to + key * 3 * head->width,
            .c_rows = { 3 * head->width },
            .add = band.first > 0 && key < keys_before(head, band.first),
            .ahead = head->ahead,
        });
    }
}

/* Moves to a head, and has the operands of the next fetched during its `products`. */
static void begin(struct head *head, struct range heads, const float *qkv, const float *y, const float *weights,
                  int products)
{
    const struct attention_attributes *n = &head->n;
    *head->ahead = (struct ahead){ 0 };
    if (range_length(heads) > 1) {
        move_to(head, heads.first + 1);
        ahead_add(head->ahead,
                  (struct region){ weights + head->in_weights, 1, MIN(n->length, 2 * head->band) * n->length, 0 });
        ahead_add(head->ahead, (struct region){ y + head->in_y, n->length, n->head_size, head->width });
        ahead_add(head->ahead, (struct region){ qkv + head->in_qkv, 3 * n->length, n->head_size, head->width });
        ahead_spread(head->ahead,
                     products * n->length * keys_before(head, n->length / 2) * n->head_size / head->simd->lanes);
    }
    move_to(head, heads.first);
}

static void attend(const struct head *head, const struct operands *o, struct range strip)
{
    float *weights = floats_at(&o->out[1], head->in_weights + strip.first * head->n.length);
    compare(head, strip, head->scores, floats_at(&o->in[0], head->in_qkv), 3 * head->width);
    head->simd->softmax(&(struct softmax){ head->scores, weights, head->stride, head->n.length,
                                           (int)range_length(strip), keys_before(head, strip.first + 1),
                                           .growth = head->n.causal, .scale = head->scale });
    mix(head, strip, floats_at(&o->out[0], head->in_y), head->width, weights, head->n.length, VALUES);
}

static void attend_share(const void *context, int task, struct range heads)
{
    const struct job *job = context;
    const struct operands *o = &job->call->stages[0];
    struct head head = carve_head(job, CARVER((char *)job->call->workspace + task * job->task_bytes));
    head.ahead = &(struct ahead){ 0 };
    for (; heads.first < heads.end; heads.first++) {
        begin(&head, heads, o->in[0].data, o->out[0].data, o->out[1].data, 2);
        const float *qkv = floats_at(&o->in[0], head.in_qkv);
        pack_across(&head, qkv + KEYS * head.width);
        pack_part(&head, VALUES, qkv + VALUES * head.width, 3 * head.width);
        for (struct range strip = { 0 }; range_next(&strip, head.n.length, head.simd->tile_rows);)
            attend(&head, o, strip);
    }
}

void cpu_attention(struct device *device, const struct call *call)
{
    const struct attention_attributes *n = call->stages[0].attributes;
    struct job job = plan(cpu_of(device), call);
    cpu_share(cpu_of(device), job.tasks, n->samples * n->heads, 1, attend_share, &job);
}

static void derive_band(const struct head *head, const struct operands *o, struct range band)
{
    const int64_t length = head->n.length;
    const float *weights = floats_at(&o->in[2], head->in_weights);
    float *dqkv = floats_at(&o->out[0], head->in_qkv);
    for (struct range strip = { .end = band.first }; range_next(&strip, band.end, head->simd->tile_rows);) {
        float *dscores = head->scores + (strip.first - band.first) * head->stride;
        compare(head, strip, dscores, floats_at(&o->in[0], head->in_y), head->width);
        for (int64_t i = 0; i < range_length(strip); i++)
            head->simd->softmax_gradient(dscores + i * head->stride, weights + (strip.first + i) * length, head->scale,
                                         keys_before(head, strip.end));
        mix(head, strip, dqkv, 3 * head->width, dscores, head->stride, KEYS);
    }
    spread(head, band, dqkv + KEYS * head->width, head->scores, head->stride, QUERIES);
    spread(head, band, dqkv + VALUES * head->width, weights + band.first * length, length, GRADIENTS);
}

static void derive_share(const void *context, int task, struct range heads)
{
    const struct job *job = context;
    const struct operands *o = &job->call->stages[0];
    struct head head = carve_head(job, CARVER((char *)job->call->workspace + task * job->task_bytes));
    head.ahead = &(struct ahead){ 0 };
    for (; heads.first < heads.end; heads.first++) {
        begin(&head, heads, o->in[1].data, o->in[0].data, o->in[2].data, 4);
        const float *qkv = floats_at(&o->in[1], head.in_qkv);
        pack_part(&head, QUERIES, qkv, 3 * head.width);
        pack_part(&head, KEYS, qkv + KEYS * head.width, 3 * head.width);
        pack_across(&head, qkv + VALUES * head.width);
        pack_part(&head, GRADIENTS, floats_at(&o->in[0], head.in_y), head.width);
        for (struct range band = { 0 }; range_next(&band, head.n.length, head.band);)
            derive_band(&head, o, band);
    }
}

void cpu_attention_gradient(struct device *device, const struct call *call)
{
    const struct attention_attributes *n = call->stages[0].attributes;
    struct job job = plan(cpu_of(device), call);
    cpu_share(cpu_of(device), job.tasks, n->samples * n->heads, 1, derive_share, &job);
}
