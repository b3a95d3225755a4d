/* Sums down the columns of a matrix, in one launch. A block takes a strip of columns and a slice of the rows, and the
 * last block of each strip adds up the slices. */
#pragma once

#include "cuda/kernels/reduce.cuh"

struct Strips {
    uint32_t rows, columns;
    uint32_t width; /* a power of two, up to WARP */
};

/* Sums term(0) to term(count - 1), which the threads of each column share out. All of them get the result. */
template <class Term> __device__ static float2 sum_in_strip(const Strips &strips, uint32_t count, const Term &term)
{
    __shared__ float2 by_warp[WARPS][WARP];
    float2 sum = make_float2(0, 0);
#pragma unroll 8
    for (uint32_t i = threadIdx.x / strips.width; i < count; i += THREADS / strips.width) {
        float2 value = term(i);
        sum = make_float2(sum.x + value.x, sum.y + value.y);
    }
    for (uint32_t distance = strips.width; distance < WARP; distance *= 2)
        sum = make_float2(sum.x + __shfl_xor_sync(ALL_LANES, sum.x, distance),
                          sum.y + __shfl_xor_sync(ALL_LANES, sum.y, distance));
    by_warp[threadIdx.x / WARP][threadIdx.x % WARP] = sum;
    __syncthreads();
    sum = make_float2(0, 0);
    for (const auto &warp : by_warp)
        sum = make_float2(sum.x + warp[threadIdx.x % WARP].x, sum.y + warp[threadIdx.x % WARP].y);
    return sum;
}

template <class Term, class Finish>
__global__ void __launch_bounds__(THREADS) columns_kernel(Strips strips, meeting *meeting, Term term, Finish finish)
{
    uint32_t within = threadIdx.x % strips.width, column = min(blockIdx.x * strips.width + within, strips.columns - 1);
    uint32_t each = (strips.rows + gridDim.y - 1) / gridDim.y, first = min(blockIdx.y * each, strips.rows);
    float2 sum =
        sum_in_strip(strips, min(each, strips.rows - first), [&](uint32_t i) { return term(first + i, column); });
    if (gridDim.y > 1) {
        float2 *partials =
            reinterpret_cast<float2 *>(meeting->partials) + blockIdx.x * gridDim.y * strips.width + within;
        if (threadIdx.x < strips.width)
            partials[blockIdx.y * strips.width] = sum;
        if (!last_to_arrive(&meeting->arrivals[blockIdx.x], gridDim.y))
            return;
        sum = sum_in_strip(strips, gridDim.y, [&](uint32_t i) { return __ldcg(&partials[i * strips.width]); });
    }
    if (threadIdx.x < strips.width && blockIdx.x * strips.width + within < strips.columns)
        finish(column, sum);
}

/* Calls finish(column, sums) once for each column, with the two sums of the float2 term(row, column). */
template <class Term, class Finish>
void sum_columns(card *card, uint32_t rows, uint32_t columns, const Term &term, const Finish &finish)
{
    constexpr uint32_t TERMS_PER_THREAD = 16;
    static_assert(MEETINGS_MAX * WARP * sizeof(float2) <= MEETING_BYTES, "every block has room for its partial sums");
    Strips strips = { rows, columns, 1 };
    while (strips.width < MIN(columns, WARP))
        strips.width *= 2;
    uint32_t count = blocks_for(columns, strips.width);
    uint32_t blocks = summing_blocks(card, (int64_t)count * rows, THREADS / strips.width * TERMS_PER_THREAD);
    launch(card, columns_kernel<Term, Finish>, dim3(count, MAX(blocks / count, 1)), THREADS, strips,
           card->lane->meeting, term, finish);
}
