/* The product is cut into a grid with a cell for each task, and the tasks share nothing that they write. A task packs a
 * block of B, which stays in its second-level cache, and sweeps it with one strip of A after another. A is read where
 * it lies. Large weights come from main memory, so between tiles a task asks for a little of what it will need next,
 * and the waiting hides behind the arithmetic. */
#include "cpu/gemm.h"

#include <math.h>
#include <string.h>

enum {
    BLOCK_FLOATS = 64 * 1024, /* of packed B */
    BLOCK_DEPTH_MIN = 256,
    BLOCK_DEPTH_MAX = 1024,
    BLOCK_ROWS_MAX = 48 * TILE_ROWS,
    PACK_COST = 12, /* packing a row of B takes as long as multiplying it by this many rows of A */
};

struct job {
    const struct simd *simd;
    const struct gemm *gemm;
    int grid_rows, grid_columns;
    int64_t block_rows, block_columns, block_depth;
    bool one_pass;       /* a block has the whole depth, so no sums wait for another */
    bool outgrows_cache; /* a task's part of the result does, so what `finish` touches will not be there */
    char *workspace;
    size_t task_bytes;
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
    int64_t runs_per_tile;
};

static void choose_grid(struct job *job, int tasks)
{
    int64_t strips = divide_up(job->gemm->rows, TILE_ROWS), vectors = divide_up(job->gemm->columns, job->simd->lanes);
    double least = INFINITY;
    for (int down = (int)MIN(tasks, strips); down >= 1; down--) {
        int across = (int)MIN(tasks / down, vectors);
        /* The extra vector is for reading A, which each column of the grid does again. */
        double cost = (double)(divide_up(strips, down) * TILE_ROWS + PACK_COST) * (divide_up(vectors, across) + 1);
        if (cost < least) {
            least = cost;
            job->grid_rows = down;
            job->grid_columns = across;
        }
    }
}

/* The size of the fewest equal parts of `count` that are multiples of `unit` and not much over `limit`. */
static int64_t even_part(int64_t count, int64_t limit, int64_t unit)
{
    return round_up(divide_up(count, divide_up(count, limit)), unit);
}

static void choose_blocks(struct job *job)
{
    const struct gemm *gemm = job->gemm;
    int64_t lanes = job->simd->lanes, panel = lanes * job->simd->tile_vectors;
    int64_t rows = divide_up(divide_up(gemm->rows, TILE_ROWS), job->grid_rows) * TILE_ROWS;
    int64_t columns = divide_up(divide_up(gemm->columns, lanes), job->grid_columns) * lanes;
    int64_t depth_limit = MIN(MAX(BLOCK_FLOATS / columns, BLOCK_DEPTH_MIN), BLOCK_DEPTH_MAX);
    job->outgrows_cache = rows * columns > 2 * (int64_t)BLOCK_FLOATS;
    job->one_pass = gemm->depth <= depth_limit;
    job->block_depth = job->one_pass ? gemm->depth : even_part(gemm->depth, depth_limit, lanes);
    job->block_columns = even_part(columns, MAX(BLOCK_FLOATS / job->block_depth, panel), panel);
    job->block_rows = job->one_pass ? rows : even_part(rows, BLOCK_ROWS_MAX, TILE_ROWS);
}

static struct scratch carve_scratch(const struct job *job, struct carver *carver)
{
    struct scratch scratch;
    scratch.b = CARVE(carver, job->block_depth * job->block_columns, float);
    scratch.a = CARVE(carver, job->block_depth * TILE_ROWS, float);
    scratch.sums = CARVE(carver, (job->one_pass ? TILE_ROWS : job->block_rows) * job->block_columns, float);
    return scratch;
}

static struct job plan(const struct cpu *cpu, const struct gemm *gemm)
{
    struct job job = { .simd = cpu->simd, .gemm = gemm, .grid_rows = 1, .grid_columns = 1 };
    double work = (double)gemm->rows * round_up(gemm->columns, cpu->simd->lanes) * gemm->depth;
    choose_grid(&job, cpu_tasks(cpu, work, cpu->threads));
    choose_blocks(&job);
    struct carver carver = { 0 };
    carve_scratch(&job, &carver);
    job.task_bytes = carver.used;
    return job;
}

static struct matrix matrix_from(struct matrix matrix, int64_t row, int64_t column)
{
    matrix.data += row * matrix.row_stride + column * matrix.column_stride;
    return matrix;
}

static void prefetch_run(const float *data, int64_t length)
{
    for (int64_t i = 0; i < length; i += TENSOR_ALIGNMENT / sizeof *data)
        __builtin_prefetch(data + i, 0, 2);
    __asm__ volatile(""); /* GCC drops the calls to a function that does nothing but prefetch */
}

static void prefetch_more(struct ahead *ahead)
{
    for (int64_t i = 0; i < ahead->runs_per_tile && ahead->runs > 0; i++)
        prefetch_run(ahead->data + --ahead->runs * ahead->stride, ahead->length);
}

static void prefetch_touched(const struct gemm *gemm, int64_t row, int rows, int64_t column, int64_t columns)
{
    for (size_t i = 0; i < COUNT(gemm->touched) && gemm->touched[i]; i++)
        for (int j = 0; j < rows; j++)
            prefetch_run(gemm->touched[i] + (row + j) * gemm->columns + column, columns);
}

/* Spreads the prefetching of `next` over the tiles of `block`. */
static struct ahead plan_ahead(const struct job *job, const struct block *block, const struct block *next)
{
    struct matrix b = matrix_from(job->gemm->b, next->depth.first, next->columns.first);
    int64_t depth = range_length(next->depth), columns = range_length(next->columns);
    struct ahead ahead = b.column_stride == 1 ? (struct ahead){ b.data, depth, columns, b.row_stride, 0 }
                                              : (struct ahead){ b.data, columns, depth, b.column_stride, 0 };
    int64_t tiles = divide_up(range_length(block->rows), TILE_ROWS) *
                    divide_up(range_length(block->columns), job->simd->lanes * job->simd->tile_vectors);
    ahead.runs_per_tile = divide_up(ahead.runs, MAX(tiles, 1));
    return ahead;
}

/* A strip that runs down the columns of memory takes a cache line for each few floats, and the lines may all compete
 * for the same sets. If more than one tile will read it, a copy is cheaper. */
static struct matrix compact_strip(float *to, struct matrix strip, int64_t depth)
{
    for (int64_t i = 0; i < depth; i++)
        memcpy(to + i * TILE_ROWS, strip.data + i * strip.column_stride, TILE_ROWS * sizeof *to);
    return (struct matrix){ to, 1, TILE_ROWS };
}

static void multiply_strip(const struct job *job, const struct scratch *scratch, const struct block *block, int64_t row,
                           float *sums, struct ahead *ahead)
{
    const struct simd *simd = job->simd;
    int64_t depth = range_length(block->depth), columns = range_length(block->columns);
    int64_t panel = simd->lanes * simd->tile_vectors, a_rows[TILE_ROWS], c_rows[TILE_ROWS];
    int rows = (int)MIN(TILE_ROWS, block->rows.end - row);
    struct matrix a = matrix_from(job->gemm->a, row, block->depth.first);
    if (a.row_stride == 1 && rows == TILE_ROWS && columns > 2 * panel)
        a = compact_strip(scratch->a, a, depth);
    for (int i = 0; i < TILE_ROWS; i++) {
        a_rows[i] = MIN(i, rows - 1) * a.row_stride;
        c_rows[i] = i * job->block_columns;
    }
    struct tile tile = {
        .a = a.data,
        .a_rows = a_rows,
        .runs = 1,
        .run_length = depth,
        .step = a.column_stride,
        .c_rows = c_rows,
        .rows = rows,
        .add = block->depth.first > 0,
    };
    for (int64_t column = 0; column < columns; column += panel) {
        tile.vectors = (int)divide_up(MIN(panel, columns - column), simd->lanes);
        tile.b = scratch->b + column * depth;
        tile.b_stride = tile.vectors * simd->lanes;
        tile.c = sums + column;
        prefetch_more(ahead);
        if (job->outgrows_cache && block->depth.end == job->gemm->depth)
            prefetch_touched(job->gemm, row, rows, block->columns.first + column, MIN(panel, columns - column));
        simd->tile(&tile);
    }
}

static void multiply_block(const struct job *job, const struct scratch *scratch, const struct block *block,
                           struct ahead *ahead)
{
    const struct gemm *gemm = job->gemm;
    int64_t columns = range_length(block->columns);
    job->simd->pack(scratch->b, matrix_from(gemm->b, block->depth.first, block->columns.first),
                    range_length(block->depth), columns);
    for (int64_t row = block->rows.first; row < block->rows.end; row += TILE_ROWS) {
        float *sums = scratch->sums + (job->one_pass ? 0 : row - block->rows.first) * job->block_columns;
        multiply_strip(job, scratch, block, row, sums, ahead);
        if (block->depth.end < gemm->depth)
            continue;
        for (int64_t i = 0; i < MIN(TILE_ROWS, block->rows.end - row); i++)
            gemm->finish(gemm->context, row + i, block->columns.first, sums + i * job->block_columns, columns);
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
static bool next_block(const struct job *job, const struct block *cell, struct block *block)
{
    return advance(&block->depth, cell->depth, job->block_depth) ||
           advance(&block->rows, cell->rows, job->block_rows) ||
           advance(&block->columns, cell->columns, job->block_columns);
}

static void multiply_cell(const void *context, int task, int tasks)
{
    (void)tasks;
    const struct job *job = context;
    const struct gemm *gemm = job->gemm;
    struct scratch scratch = carve_scratch(job, CARVER(job->workspace + task * job->task_bytes));
    const struct block cell = {
        .rows = range_share(gemm->rows, TILE_ROWS, task / job->grid_columns, job->grid_rows),
        .columns = range_share(gemm->columns, job->simd->lanes, task % job->grid_columns, job->grid_columns),
        .depth = { 0, gemm->depth },
    };
    struct block next = cell;
    next_block(job, &cell, &next);
    for (bool more = true; more;) {
        struct block block = next;
        more = next_block(job, &cell, &next);
        struct ahead ahead = more ? plan_ahead(job, &block, &next) : (struct ahead){ 0 };
        multiply_block(job, &scratch, &block, &ahead);
    }
}

size_t gemm_workspace(const struct cpu *cpu, const struct gemm *gemm)
{
    struct job job = plan(cpu, gemm);
    return job.grid_rows * job.grid_columns * job.task_bytes;
}

void gemm_run(const struct cpu *cpu, const struct gemm *gemm, void *workspace)
{
    struct job job = plan(cpu, gemm);
    job.workspace = workspace;
    pool_run(cpu->pool, job.grid_rows * job.grid_columns, multiply_cell, &job);
}
