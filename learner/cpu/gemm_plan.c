#include "cpu/gemm_plan.h"

#include <math.h>

enum {
    BLOCK_FLOATS = 64 * 1024, /* of packed B, which stay in the second-level cache */
    BLOCK_DEPTH_MIN = 256,
    BLOCK_DEPTH_MAX = 1024,
    BLOCK_COLUMNS_MAX = 4096,
    FEW_STRIPS = 4,
    NARROW_COLUMNS = 256,
    BLOCK_STRIPS_MAX = 64,
    CROWDING_STRIDE = 512,
    SKIPPING_VECTORS_MIN = 6, /* fewer sums would wait for each other */
    SKIPPING_DEPTH_MIN = 64,
};

/* In the time of one multiply-add of vectors. */
enum {
    OWN_COST = 6,      /* to read a vector that this thread has made */
    FOREIGN_COST = 14, /* or another may have */
    JOIN_COST = 4000,  /* to start summing the cells */
};

static struct cut cell_of(const struct simd *simd, const struct gemm *gemm, struct cut grid)
{
    return (struct cut){
        round_up(divide_up(gemm->rows, grid.rows), simd->tile_rows),
        round_up(divide_up(gemm->columns, grid.columns), simd->lanes),
        divide_up(gemm->depth, grid.depth),
    };
}

/* Other kernels cut the batch by samples. So a cut along the samples alone leaves each task with data of its own. They
 * are the rows of A, or in a weight's gradient the depth of both A and B. */
static double cost_of(const struct simd *simd, const struct gemm *gemm, struct cut grid)
{
    struct cut cell = cell_of(simd, gemm, grid);
    bool deep = gemm->a.column_stride != 1, by_samples = grid.columns == 1 && (deep ? grid.rows : grid.depth) == 1;
    double rows = (double)cell.rows, columns = (double)cell.columns, depth = (double)cell.depth;
    double a = rows * depth * (by_samples ? OWN_COST : FOREIGN_COST);
    double b = depth * columns * (by_samples && deep ? OWN_COST : FOREIGN_COST);
    double join = grid.depth > 1 ? rows * columns * FOREIGN_COST + JOIN_COST * simd->lanes : 0;
    return rows * columns * depth + a + b + join;
}

static struct cut choose_grid(const struct cpu *cpu, const struct gemm *gemm)
{
    const struct simd *simd = cpu->simd;
    int64_t strips = divide_up(gemm->rows, simd->tile_rows), vectors = divide_up(gemm->columns, simd->lanes);
    int tasks =
        cpu_tasks(cpu, (double)gemm->rows * (double)(vectors * simd->lanes) * (double)gemm->depth, cpu->threads);
    struct cut best = { 1, 1, 1 };
    double least = INFINITY;
    for (int64_t deep = 1; tasks > 1 && deep <= MIN(tasks, gemm->depth); deep *= 2)
        for (int64_t down = MIN(tasks / deep, strips); down >= 1; down--) {
            struct cut grid = { down, MIN(tasks / deep / down, vectors), deep };
            double cost = cost_of(simd, gemm, grid);
            if (cost < least) {
                least = cost;
                best = grid;
            }
        }
    return best;
}

struct gemm_plan gemm_plan(const struct cpu *cpu, const struct gemm *gemm)
{
    const struct simd *simd = cpu->simd;
    struct gemm_plan plan = { .grid = choose_grid(cpu, gemm) };
    struct cut cell = cell_of(simd, gemm, plan.grid), *block = &plan.block;
    int64_t panel = simd->lanes * simd->tile_vectors;
    int64_t depth_limit = MIN(MAX(BLOCK_FLOATS / cell.columns, BLOCK_DEPTH_MIN), BLOCK_DEPTH_MAX);
    block->depth = cell.depth <= depth_limit ? cell.depth : even_part(cell.depth, depth_limit, simd->lanes);
    int64_t columns_limit = MIN(BLOCK_FLOATS * 5 / 4 / block->depth, BLOCK_COLUMNS_MAX);
    block->columns = MIN(even_part(cell.columns, columns_limit, panel), cell.columns);
    block->rows = block->depth == cell.depth
                      ? cell.rows
                      : even_part(cell.rows, BLOCK_STRIPS_MAX * simd->tile_rows, simd->tile_rows);

    /* With few strips to multiply it by, packing B is much of the work, and a small one is as quick to read in place.
     * Only whole vectors can be, so any columns after them get a block of their own. */
    plan.in_place = cell.rows <= FEW_STRIPS * simd->tile_rows && gemm->b.column_stride == 1 && gemm->columns >= panel &&
                    gemm->columns <= NARROW_COLUMNS;
    if (plan.in_place && plan.grid.columns == 1)
        block->columns = gemm->columns / simd->lanes * simd->lanes;
    /* A strip is read once for each panel. It would not stay in the first-level cache if it took a line for each step,
     * or if its rows were a multiple of 2 KiB apart, and so competed for one or two sets. */
    if (block->columns > 2 * panel) {
        plan.packs_a = gemm->a.column_stride != 1;
        plan.copies_a = !plan.packs_a && gemm->a.row_stride % CROWDING_STRIDE == 0;
    }
    plan.may_skip =
        !plan.in_place && block->depth >= SKIPPING_DEPTH_MIN && gemm_is_wide_enough_to_skip(simd, block->columns);
    plan.prefetches = (cell.rows + cell.depth) * cell.columns > 2 * (int64_t)BLOCK_FLOATS;
    return plan;
}

/* Skipping breaks even at about a quarter of zeros. */
bool gemm_has_zeros_to_skip(const struct gemm *gemm)
{
    enum { SAMPLE = 128, PRIME = 104729 };
    const struct matrix a = gemm->a;
    int zeros = 0;
    for (int64_t i = 0; i < SAMPLE; i++)
        zeros += a.data[i * gemm->rows / SAMPLE * a.row_stride + i * PRIME % gemm->depth * a.column_stride] == 0;
    return zeros > SAMPLE / 3;
}

bool gemm_is_wide_enough_to_skip(const struct simd *simd, int64_t columns)
{
    return columns >= SKIPPING_VECTORS_MIN * simd->lanes;
}
