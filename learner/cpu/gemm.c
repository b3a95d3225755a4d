/* A task packs a block of B, which stays in its cache, and sweeps it with one strip of A after another. Large weights
 * come from main memory, so between strips a task asks for a little of what it will need next, and the waiting hides
 * behind the arithmetic. */
#include "cpu/gemm.h"

#include "cpu/gemm_plan.h"

struct job {
    const struct simd *simd;
    const struct gemm *gemm;
    const struct tail *tail;
    struct gemm_plan plan;
    struct partials layers; /* the whole product over each part of the depth, if the grid cuts that */
    char *scratch;
    size_t task_bytes, bytes;
};

struct scratch {
    float *b, *a, *sums;
};

struct block {
    struct range rows, columns, depth;
};

/* The part of B that is still to be prefetched: `runs` stretches of memory, `stride` floats apart. */
struct ahead {
    const float *data;
    int64_t runs, length, stride;
    int64_t runs_per_strip;
};

/* A task at work. */
struct sweep {
    const struct job *job;
    struct scratch scratch;
    struct block cell, block;
    struct ahead ahead;
    float *c; /* the whole result, or NULL if the sums are kept in `scratch` */
};

static struct scratch carve_scratch(const struct job *job, struct carver *carver)
{
    const struct cut *block = &job->plan.block;
    int64_t waiting = block->depth < job->gemm->depth ? block->rows : job->simd->tile_rows;
    int64_t panel = job->simd->lanes * job->simd->tile_vectors;
    struct scratch scratch;
    scratch.b = CARVE(carver, block->depth * (block->columns + panel), float);
    scratch.a = CARVE(carver, block->depth * job->plan.packed_rows, float);
    scratch.sums = CARVE(carver, job->gemm->unstored ? waiting * block->columns : 0, float);
    return scratch;
}

static int count_tasks(const struct job *job)
{
    return (int)(job->plan.grid.rows * job->plan.grid.columns * job->plan.grid.depth);
}

static struct job plan(const struct cpu *cpu, const struct gemm *gemm, void *workspace)
{
    struct job job = { .simd = cpu->simd, .gemm = gemm, .plan = gemm_plan(cpu, gemm) };
    struct carver one_task = { 0 }, all = { workspace, 0 };
    carve_scratch(&job, &one_task);
    job.task_bytes = one_task.used;
    job.scratch = CARVE(&all, count_tasks(&job) * job.task_bytes, char);
    job.layers.count = job.plan.grid.depth > 1 ? (int)job.plan.grid.depth : 0;
    job.layers.stride = odd_lines(gemm->rows * gemm->columns);
    job.layers.first = CARVE(&all, job.layers.count * job.layers.stride, float);
    job.bytes = all.used;
    return job;
}

static struct matrix matrix_from(struct matrix matrix, int64_t row, int64_t column)
{
    matrix.data += row * matrix.row_stride + column * matrix.column_stride;
    return matrix;
}

/* Spreads the prefetching of `next` over the strips of `block`. */
static struct ahead plan_ahead(const struct job *job, const struct block *block, const struct block *next)
{
    struct matrix b = matrix_from(job->gemm->b, next->depth.first, next->columns.first);
    int64_t depth = range_length(next->depth), columns = range_length(next->columns);
    struct ahead ahead = b.column_stride == 1 ? (struct ahead){ b.data, depth, columns, b.row_stride, 0 }
                                              : (struct ahead){ b.data, columns, depth, b.column_stride, 0 };
    ahead.runs_per_strip = divide_up(ahead.runs, divide_up(range_length(block->rows), job->simd->tile_rows));
    return ahead;
}

static void prefetch_more(struct ahead *ahead)
{
    for (int64_t i = 0; i < ahead->runs_per_strip && ahead->runs > 0; i++)
        prefetch_floats(ahead->data + --ahead->runs * ahead->stride, ahead->length);
}

static struct matrix strip_of_a(const struct sweep *sweep, int64_t row)
{
    const struct job *job = sweep->job;
    const struct block *block = &sweep->block;
    struct matrix a = matrix_from(job->gemm->a, row, block->depth.first);
    if (job->plan.packed_rows == 0)
        return a;
    int64_t depth = range_length(block->depth), place = (row - block->rows.first) % job->plan.packed_rows;
    if (place == 0)
        job->simd->pack_strips(sweep->scratch.a, a, MIN(job->plan.packed_rows, block->rows.end - row), depth);
    return (struct matrix){ sweep->scratch.a + place * depth, 1, job->simd->tile_rows };
}

static void finish_strip(const struct job *job, const struct product *strip, int64_t at)
{
    int64_t columns = job->gemm->columns;
    if (strip->columns == columns)
        tail_apply(job->tail, at, strip->c, strip->rows * columns);
    else
        for (int64_t i = 0; i < strip->rows; i++)
            tail_apply(job->tail, at + i * columns, strip->c + i * strip->c_rows.stride, strip->columns);
}

static void multiply_block(struct sweep *sweep)
{
    const struct job *job = sweep->job;
    const struct gemm *gemm = job->gemm;
    const struct block *block = &sweep->block;
    int64_t depth = range_length(block->depth), columns = range_length(block->columns);
    struct product strip = {
        .columns = columns,
        .depth = depth,
        .b = simd_panels(job->simd, sweep->scratch.b, depth, columns),
        .c_rows = { sweep->c ? gemm->columns : columns },
        .bias = gemm->bias && block->depth.first == 0 ? gemm->bias + block->columns.first : NULL,
        .add = block->depth.first > sweep->cell.depth.first,
    };
    bool finishes = block->depth.end == gemm->depth && job->layers.count == 0;
    job->simd->pack(strip.b, matrix_from(gemm->b, block->depth.first, block->columns.first), depth, columns);
    for (int64_t row = block->rows.first; row < block->rows.end; row += strip.rows) {
        int64_t at = row * gemm->columns + block->columns.first;
        struct matrix a = strip_of_a(sweep, row);
        strip.rows = MIN(job->simd->tile_rows, block->rows.end - row);
        strip.a = a.data;
        strip.a_rows.stride = a.row_stride;
        strip.a_steps.stride = a.column_stride;
        strip.c = sweep->c ? sweep->c + at : sweep->scratch.sums + (depth < gemm->depth ? row - block->rows.first : 0) * columns;
        prefetch_more(&sweep->ahead);
        for (int64_t i = 0; finishes && i < strip.rows; i++)
            tail_prefetch(job->tail, at + i * gemm->columns, columns);
        job->simd->multiply(&strip);
        if (finishes)
            finish_strip(job, &strip, at);
    }
}

/* Moves `part` on within `whole`. At the end it starts again, and gives false. */
static bool advance(struct range *part, struct range whole, int64_t size)
{
    bool more = part->end < whole.end;
    part->first = more ? part->end : whole.first;
    part->end = MIN(part->first + size, whole.end);
    return more;
}

/* Goes through the depth first and the columns last. The block after the whole cell is the first. */
static bool next_block(const struct cut *size, const struct block *cell, struct block *block)
{
    return advance(&block->depth, cell->depth, size->depth) || advance(&block->rows, cell->rows, size->rows) ||
           advance(&block->columns, cell->columns, size->columns);
}

static void multiply_cell(const void *context, int task, int tasks)
{
    const struct job *job = context;
    const struct gemm *gemm = job->gemm;
    const struct cut *grid = &job->plan.grid;
    int in_layer = tasks / (int)grid->depth, layer = task / in_layer;
    struct sweep sweep = {
        .job = job,
        .scratch = carve_scratch(job, CARVER(job->scratch + task * job->task_bytes)),
        .cell.rows = range_share(gemm->rows, job->simd->tile_rows, task % in_layer / grid->columns, grid->rows),
        .cell.columns = range_share(gemm->columns, job->simd->lanes, task % grid->columns, grid->columns),
        .cell.depth = range_share(gemm->depth, 1, layer, grid->depth),
        .c = job->layers.count > 0 ? job->layers.first + layer * job->layers.stride : job->tail->out,
    };
    struct block next = sweep.cell;
    next_block(&job->plan.block, &sweep.cell, &next);
    for (bool more = true; more;) {
        sweep.block = next;
        more = next_block(&job->plan.block, &sweep.cell, &next);
        sweep.ahead = more ? plan_ahead(job, &sweep.block, &next) : (struct ahead){ 0 };
        multiply_block(&sweep);
    }
}

size_t gemm_workspace(const struct cpu *cpu, const struct gemm *gemm)
{
    return plan(cpu, gemm, NULL).bytes;
}

void gemm_run(const struct cpu *cpu, const struct gemm *gemm, const struct tail *tail, void *workspace)
{
    struct job job = plan(cpu, gemm, workspace);
    job.tail = tail;
    pool_run(cpu->pool, count_tasks(&job), multiply_cell, &job);
    if (job.layers.count > 0)
        tail_apply_to_sum(cpu, tail, job.layers, gemm->rows * gemm->columns);
}
