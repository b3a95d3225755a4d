/* A task packs a block of B, which stays in its cache, and sweeps it with one strip of A after another. Large weights
 * come from main memory, so between tiles a task asks for a little of what it will need next, and the waiting hides
 * behind the arithmetic. If much of A is zero, as after a ReLU, the strips are taller, and skip their zeros. */
#include "cpu/gemm.h"

#include <string.h>

#include "cpu/gemm_plan.h"

enum {
    SKIPPING_ROWS = 48, /* of a strip, which share each piece of B that it brings to the nearest cache */
    PACKED_ROWS = 48,   /* of an A that lies by columns: whole strips, which together use whole cache lines */
};

struct job {
    const struct cpu *cpu;
    const struct simd *simd;
    const struct gemm *gemm;
    const struct tail *tail;
    struct gemm_plan plan;
    struct partials layers; /* the whole product over each part of the depth, if the grid cuts that */
    size_t bytes;
    bool skips;
};

struct scratch {
    float *a, *b, *sums, *band;
};

struct block {
    struct range rows, columns, depth;
};

/* A task at work. */
struct sweep {
    const struct job *job;
    struct scratch scratch;
    struct block cell, block;
    struct region next_b; /* what is still to be prefetched of the next block */
    float *c;             /* the whole result, or NULL if the sums are kept in `scratch` */
};

static struct scratch carve_scratch(const struct job *job, struct carver *carver)
{
    const struct cut *block = &job->plan.block;
    int64_t strip = job->plan.may_skip ? SKIPPING_ROWS : job->simd->tile_rows;
    int64_t waiting = block->depth < job->gemm->depth ? block->rows : strip;
    int64_t panel = job->simd->lanes * job->simd->tile_vectors;
    struct scratch scratch;
    int64_t copied = job->plan.packs_a ? PACKED_ROWS : job->plan.copies_a || job->plan.may_skip ? strip : 0;
    scratch.a = CARVE(carver, copied * (odd_lines(block->depth) + SIMD_LANES_MAX), float);
    scratch.b = CARVE(carver, block->depth * (block->columns + panel), float);
    scratch.sums =
        CARVE(carver, job->gemm->unstored && job->plan.grid.depth == 1 ? waiting * block->columns : 0, float);
    scratch.band = CARVE(carver, job->plan.may_skip ? strip * SKIPPING_VECTORS_MAX * job->simd->lanes : 0, float);
    return scratch;
}

static int count_tasks(const struct job *job)
{
    return (int)(job->plan.grid.rows * job->plan.grid.columns * job->plan.grid.depth);
}

static struct job plan(const struct cpu *cpu, const struct gemm *gemm, void *workspace)
{
    struct job job = { .cpu = cpu, .simd = cpu->simd, .gemm = gemm, .plan = gemm_plan(cpu, gemm) };
    struct carver all = { workspace, 0 };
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

static struct region region_of(struct matrix matrix, struct range rows, struct range columns)
{
    const float *data = matrix_from(matrix, rows.first, columns.first).data;
    return matrix.column_stride == 1
               ? (struct region){ data, range_length(rows), range_length(columns), matrix.row_stride }
               : (struct region){ data, range_length(columns), range_length(rows), matrix.column_stride };
}

/* While a strip is multiplied, its share of the next block's B is fetched, and what its tail will touch. */
static void look_ahead(struct sweep *sweep, struct ahead *ahead, struct range rows, bool finishes)
{
    const struct job *job = sweep->job;
    const struct block *block = &sweep->block;
    struct region share = sweep->next_b;
    share.rows = divide_up(share.rows * range_length(rows), block->rows.end - rows.first);
    sweep->next_b.rows -= share.rows;
    share.data += sweep->next_b.rows * share.stride;
    ahead_add(ahead, share);
    for (int i = 0; finishes && i < job->tail->n_touched; i++)
        ahead_add(ahead,
                  region_of((struct matrix){ job->tail->touched[i], job->gemm->columns, 1 }, rows, block->columns));
    ahead_spread(ahead, range_length(rows) * range_length(block->depth) * range_length(block->columns) /
                            job->simd->lanes * 3 / 4);
}

static struct panels panels_of_b(const struct sweep *sweep)
{
    const struct job *job = sweep->job;
    int64_t depth = range_length(sweep->block.depth), columns = range_length(sweep->block.columns);
    struct matrix b = matrix_from(job->gemm->b, sweep->block.depth.first, sweep->block.columns.first);
    struct panels panels = simd_panels(job->simd, sweep->scratch.b, depth, columns);
    if (job->plan.in_place && columns % job->simd->lanes == 0)
        return (struct panels){ (float *)b.data, panels.width, b.row_stride, panels.width };
    job->simd->pack(panels, b, depth, columns);
    return panels;
}

/* `a` begins at `row`. Each strip becomes a panel of its transpose. */
static struct matrix packed_strip(const struct sweep *sweep, struct matrix a, int64_t row, int64_t depth)
{
    const struct simd *simd = sweep->job->simd;
    const struct panels strips = { sweep->scratch.a, simd->tile_rows, simd->tile_rows,
                                   simd->tile_rows * depth + SIMD_LANES_MAX };
    const int64_t place = (row - sweep->block.rows.first) % PACKED_ROWS;
    if (place == 0)
        simd->pack(strips, (struct matrix){ a.data, a.column_stride, 1 }, depth,
                   MIN(PACKED_ROWS, sweep->block.rows.end - row));
    return (struct matrix){ strips.data + place / strips.width * strips.panel_stride, 1, strips.row_stride };
}

static void take_strip_of_a(const struct sweep *sweep, struct product *strip, int64_t row, bool skips)
{
    struct matrix a = matrix_from(sweep->job->gemm->a, row, sweep->block.depth.first);
    const int64_t stride = odd_lines(strip->depth);
    if (skips && a.column_stride != 1) {
        sweep->job->simd->transpose(sweep->scratch.a, stride, a.data, a.column_stride, strip->depth, strip->rows);
        a = (struct matrix){ sweep->scratch.a, stride, 1 };
    } else if (sweep->job->plan.packs_a) {
        a = packed_strip(sweep, a, row, strip->depth);
    } else if (sweep->job->plan.copies_a) {
        for (int64_t i = 0; i < strip->rows; i++)
            memcpy(sweep->scratch.a + i * stride, a.data + i * a.row_stride, strip->depth * sizeof(float));
        a = (struct matrix){ sweep->scratch.a, stride, 1 };
    }
    strip->a = a.data;
    strip->a_rows.stride = a.row_stride;
    strip->a_steps.stride = a.column_stride;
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
        .b = panels_of_b(sweep),
        .c_rows = { sweep->c ? gemm->columns : columns },
        .bias = gemm->bias && block->depth.first == 0 ? gemm->bias + block->columns.first : NULL,
        .add = block->depth.first > sweep->cell.depth.first,
    };
    bool finishes = block->depth.end == gemm->depth && job->layers.count == 0;
    bool skips = job->skips && gemm_is_wide_enough_to_skip(job->simd, columns);
    int64_t height = skips ? even_part(range_length(block->rows), SKIPPING_ROWS, SIMD_LANES_MAX) : job->simd->tile_rows;
    for (int64_t row = block->rows.first; row < block->rows.end; row += strip.rows) {
        int64_t at = row * gemm->columns + block->columns.first;
        strip.rows = MIN(height, block->rows.end - row);
        take_strip_of_a(sweep, &strip, row, skips);
        strip.c = sweep->c ? sweep->c + at
                           : sweep->scratch.sums + (depth < gemm->depth ? row - block->rows.first : 0) * columns;
        struct ahead ahead;
        if (job->plan.prefetches) {
            ahead = (struct ahead){ 0 };
            look_ahead(sweep, strip.ahead = &ahead, (struct range){ row, row + strip.rows }, finishes);
        }
        if (skips)
            job->simd->multiply_skipping(&strip, sweep->scratch.band);
        else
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
        .scratch = carve_scratch(job, CARVER(cpu_desk(job->cpu, task))),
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
        sweep.next_b = region_of(gemm->b, next.depth, next.columns);
        sweep.next_b.rows *= more;
        multiply_block(&sweep);
    }
}

size_t gemm_workspace(const struct cpu *cpu, const struct gemm *gemm)
{
    struct job job = plan(cpu, gemm, NULL);
    struct carver desk = { 0 };
    carve_scratch(&job, &desk);
    assert(desk.used <= DESK_BYTES);
    return job.bytes;
}

void gemm_run(const struct cpu *cpu, const struct gemm *gemm, const struct tail *tail, void *workspace)
{
    struct job job = plan(cpu, gemm, workspace);
    job.tail = tail;
    job.skips = job.plan.may_skip && gemm_has_zeros_to_skip(gemm);
    pool_run(cpu->pool, count_tasks(&job), multiply_cell, &job);
    if (job.layers.count > 0)
        tail_apply_to_sum(cpu, tail, job.layers, gemm->rows * gemm->columns);
}
