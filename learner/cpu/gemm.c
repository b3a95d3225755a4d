/* The product is cut into a grid with a cell for each task, and the tasks share nothing that they write. A task packs a
 * block of B, which stays in its second-level cache, and sweeps it with one strip of A after another. A is read where
 * it lies. */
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
    bool one_pass; /* a block has the whole depth, so no sums wait for another */
    char *workspace;
    size_t task_bytes;
};

struct scratch {
    float *b, *a, *sums;
};

struct block {
    struct range rows, columns, depth;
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
    job->one_pass = gemm->depth <= depth_limit;
    job->block_depth = job->one_pass ? gemm->depth : even_part(gemm->depth, depth_limit, lanes);
    job->block_columns = even_part(columns, MAX(BLOCK_FLOATS / job->block_depth, panel), panel);
    job->block_rows = job->one_pass ? rows : even_part(rows, BLOCK_ROWS_MAX, TILE_ROWS);
}

static struct scratch carve_scratch(const struct job *job, struct carver *carver)
{
    struct scratch scratch;
    scratch.b = CARVE(carver, float, job->block_depth * job->block_columns);
    scratch.a = CARVE(carver, float, job->block_depth *TILE_ROWS);
    scratch.sums = CARVE(carver, float, (job->one_pass ? TILE_ROWS : job->block_rows) * job->block_columns);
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

/* A strip that runs down the columns of memory takes a cache line for each few floats, and the lines may all compete
 * for the same sets. If more than one tile will read it, a copy is cheaper. */
static struct matrix compact_strip(float *to, struct matrix strip, int64_t depth)
{
    for (int64_t i = 0; i < depth; i++)
        memcpy(to + i * TILE_ROWS, strip.data + i * strip.column_stride, TILE_ROWS * sizeof *to);
    return (struct matrix){ to, 1, TILE_ROWS };
}

static void multiply_strip(const struct job *job, const struct scratch *scratch, const struct block *block, int64_t row,
                           float *sums)
{
    const struct simd *simd = job->simd;
    int64_t depth = block->depth.end - block->depth.first, columns = block->columns.end - block->columns.first;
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
        simd->tile(&tile);
    }
}

static void multiply_block(const struct job *job, const struct scratch *scratch, const struct block *block)
{
    const struct gemm *gemm = job->gemm;
    int64_t columns = block->columns.end - block->columns.first;
    job->simd->pack(scratch->b, matrix_from(gemm->b, block->depth.first, block->columns.first),
                    block->depth.end - block->depth.first, columns);
    for (int64_t row = block->rows.first; row < block->rows.end; row += TILE_ROWS) {
        float *sums = scratch->sums + (job->one_pass ? 0 : row - block->rows.first) * job->block_columns;
        multiply_strip(job, scratch, block, row, sums);
        if (block->depth.end < gemm->depth)
            continue;
        for (int64_t i = 0; i < MIN(TILE_ROWS, block->rows.end - row); i++)
            gemm->finish(gemm->context, row + i, block->columns.first, sums + i * job->block_columns, columns);
    }
}

static void multiply_cell(const void *context, int task, int tasks)
{
    (void)tasks;
    const struct job *job = context;
    const struct gemm *gemm = job->gemm;
    struct scratch scratch = carve_scratch(job, &(struct carver){ job->workspace + task * job->task_bytes, 0 });
    struct range rows = range_share(gemm->rows, TILE_ROWS, task / job->grid_columns, job->grid_rows);
    struct range columns = range_share(gemm->columns, job->simd->lanes, task % job->grid_columns, job->grid_columns);
    for (int64_t j = columns.first; j < columns.end; j += job->block_columns)
        for (int64_t i = rows.first; i < rows.end; i += job->block_rows)
            for (int64_t k = 0; k < gemm->depth; k += job->block_depth) {
                struct block block = {
                    .rows = { i, MIN(i + job->block_rows, rows.end) },
                    .columns = { j, MIN(j + job->block_columns, columns.end) },
                    .depth = { k, MIN(k + job->block_depth, gemm->depth) },
                };
                multiply_block(job, &scratch, &block);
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
