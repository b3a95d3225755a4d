/* Matrix products whose factors are not matrices in memory, such as the windows of a convolution, so that cuBLAS
 * cannot take them without a copy many times their size. A block gathers both factors into shared memory a slab at a
 * time, and multiplies them there on the tensor cores, or in plain fp32, while the next slab is on its way.
 *
 * A factor is a view, with:
 *   const float *data
 *   static constexpr bool ALONG_DEPTH            whether neighbours in memory are neighbours in the product's depth
 *   Place place(uint32_t batch, line, along)     of the element at `along` in that direction, and `line` in the other
 * A result has store(Cell, float), and may ask for the sums of the right factor's columns as one more row. */
#pragma once

#include "cuda/kernels/launch.cuh"

struct Place {
    uint32_t offset;
    bool exists; /* else the element is 0 */
};

struct Cell {
    uint32_t batch, slice, row, column;
};

/* Tiles that lie wholly past a diagonal need no work. */
enum class Triangle { NONE, LOWER_RESULT /* the rest is not wanted */, LOWER_LEFT /* the rest is 0 */, UPPER_LEFT };

/* `batches` products of rows x depth by depth x columns, each with its depth cut into slices that are stored apart. */
struct Products {
    uint32_t batches, rows, columns, depth;
    bool by_fours; /* in both views, each aligned four along a line lie together, and all exist or none */
    Triangle triangle = Triangle::NONE;
    uint32_t slices = 1;
};

constexpr uint32_t TILE_THREADS = 128, TILES_PER_MULTIPROCESSOR = 3, SLAB = 32;
constexpr uint32_t MMA_ROWS = 16, MMA_COLUMNS = 8, MMA_DEPTH = 8; /* of one instruction */

template <uint32_t ROWS_, uint32_t COLUMNS_, uint32_t WARPS_DOWN> struct TileShape {
    static constexpr uint32_t ROWS = ROWS_, COLUMNS = COLUMNS_;
    static constexpr uint32_t WARP_ROWS = ROWS / WARPS_DOWN,
                              WARP_COLUMNS = COLUMNS / (TILE_THREADS / WARP / WARPS_DOWN);
    static constexpr uint32_t DOWN = WARP_ROWS / MMA_ROWS, ACROSS = WARP_COLUMNS / MMA_COLUMNS;

    static uint32_t tiles(const Products &n)
    {
        return n.batches * blocks_for(n.rows, ROWS) * blocks_for(n.columns, COLUMNS);
    }
};

using WideTile = TileShape<64, 64, 2>;
using MiddleTile = TileShape<64, 32, 4>;
using NarrowTile = TileShape<128, 16, 4>;

/* Calls use(shape) with the narrowest that holds the columns, or else the widest. */
template <class Use> auto with_tile_for(uint32_t columns, const Use &use)
{
    if (columns <= NarrowTile::COLUMNS)
        return use(NarrowTile());
    return columns <= MiddleTile::COLUMNS ? use(MiddleTile()) : use(WideTile());
}

__device__ inline void mma_tf32(float (&c)[4], const uint32_t (&a)[4], const uint32_t (&b)[2])
{
#ifndef __CUDACC__
    emulated_mma_m16n8k8_tf32(c, a, b);
#elif defined __CUDA_ARCH__ && __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
#else
    (void)c, (void)a, (void)b; /* code for Turing is only ever asked for fp32 */
#endif
}

/* The tensor cores drop a float's last 13 bits, which with this becomes rounding. It must not carry a NaN away. */
__device__ inline float round_tf32(float value)
{
    return fabsf(value) < INFINITY ? __uint_as_float(__float_as_uint(value) + 0x1000) : value;
}

/* SLAB of the depth of one factor, for WIDTH rows or columns of the product. It keeps the order that it has in memory,
 * and is padded so that the reads of one instruction fall in different banks. */
template <class View, uint32_t WIDTH> struct Slab {
    static constexpr uint32_t LINES = View::ALONG_DEPTH ? WIDTH : SLAB, LENGTH = View::ALONG_DEPTH ? SLAB : WIDTH;
    static constexpr uint32_t THREADS_ALONG = LENGTH / 4, LINE_STEP = TILE_THREADS / THREADS_ALONG,
                              FOURS = LINES / LINE_STEP;

    __align__(16) float cells[LINES][LENGTH + (View::ALONG_DEPTH ? 4 : 8)];

    __device__ float operator()(uint32_t across, uint32_t depth) const
    {
        return View::ALONG_DEPTH ? cells[across][depth] : cells[depth][across];
    }

    /* This thread's share of the slab that starts at `first`, of a factor that ends at `end`: x across, y in depth. */
    template <bool BY_FOURS>
    __device__ static void fetch(float4 (&fours)[FOURS], const View &view, uint32_t batch, uint2 first, uint2 end)
    {
        uint32_t along = (View::ALONG_DEPTH ? first.y : first.x) + threadIdx.x % THREADS_ALONG * 4;
        uint32_t line = (View::ALONG_DEPTH ? first.x : first.y) + threadIdx.x / THREADS_ALONG;
        auto find = [&](uint32_t step) {
            Place place = view.place(batch, line, along + step);
            place.exists &=
                (along + step < (View::ALONG_DEPTH ? end.y : end.x)) & (line < (View::ALONG_DEPTH ? end.x : end.y));
            return place;
        };
        auto one = [&](Place place) { return place.exists ? __ldg(view.data + place.offset) : 0; };
        auto four = [&](Place place) {
            return place.exists ? __ldg(reinterpret_cast<const float4 *>(view.data + place.offset))
                                : make_float4(0, 0, 0, 0);
        };
#pragma unroll
        for (uint32_t i = 0; i < FOURS; i++, line += LINE_STEP) {
            Place place = find(0);
            if (BY_FOURS)
                fours[i] = four(place);
            else
                fours[i] = make_float4(one(place), one(find(1)), one(find(2)), one(find(3)));
        }
    }

    __device__ void put(const float4 (&fours)[FOURS], bool tf32)
    {
#pragma unroll
        for (uint32_t i = 0; i < FOURS; i++) {
            float4 four = fours[i];
            if (tf32)
                four = make_float4(round_tf32(four.x), round_tf32(four.y), round_tf32(four.z), round_tf32(four.w));
            *reinterpret_cast<float4 *>(
                &cells[threadIdx.x / THREADS_ALONG + i * LINE_STEP][threadIdx.x % THREADS_ALONG * 4]) = four;
        }
    }
};

/* A thread's part of the tile, laid out as the tensor cores have it: in each 16 x 8, two neighbours in two rows. */
template <class Shape> struct TileSums {
    float sums[Shape::DOWN][Shape::ACROSS][4] = {};
    uint32_t group = threadIdx.x % WARP / 4, member = threadIdx.x % 4;
    uint32_t top = threadIdx.x / WARP * Shape::WARP_ROWS % Shape::ROWS;
    uint32_t left = threadIdx.x / WARP * Shape::WARP_ROWS / Shape::ROWS * Shape::WARP_COLUMNS;

    /* Calls visit(sum, row, column). */
    template <class Visit> __device__ void each(const Visit &visit)
    {
#pragma unroll
        for (uint32_t i = 0; i < Shape::DOWN * Shape::ACROSS * 4; i++) {
            uint32_t down = i / 4 / Shape::ACROSS, across = i / 4 % Shape::ACROSS;
            visit(sums[down][across][i % 4], top + down * MMA_ROWS + i % 4 / 2 * 8 + group,
                  left + across * MMA_COLUMNS + 2 * member + i % 2);
        }
    }

    template <class Left, class Right> __device__ void add_fp32(const Left &a, const Right &b)
    {
#pragma unroll 2
        for (uint32_t k = 0; k < SLAB; k++)
            each([&](float &sum, uint32_t row, uint32_t column) { sum += a(row, k) * b(column, k); });
    }

    template <class Left, class Right> __device__ void add_tf32(const Left &a, const Right &b)
    {
#pragma unroll
        for (uint32_t i = 0; i < SLAB / MMA_DEPTH * Shape::DOWN * Shape::ACROSS; i++) {
            uint32_t across = i % Shape::ACROSS, down = i / Shape::ACROSS % Shape::DOWN;
            uint32_t k = i / Shape::ACROSS / Shape::DOWN * MMA_DEPTH + member;
            uint32_t row = top + down * MMA_ROWS + group, column = left + across * MMA_COLUMNS + group;
            const uint32_t from_a[] = { __float_as_uint(a(row, k)), __float_as_uint(a(row + 8, k)),
                                        __float_as_uint(a(row, k + 4)), __float_as_uint(a(row + 8, k + 4)) };
            const uint32_t from_b[] = { __float_as_uint(b(column, k)), __float_as_uint(b(column, k + 4)) };
            mma_tf32(sums[down][across], from_a, from_b);
        }
    }
};

template <class Shape, bool BY_FOURS, class Left, class Right, class Result>
__global__ static void __launch_bounds__(TILE_THREADS, TILES_PER_MULTIPROCESSOR)
    tile_kernel(Products n, bool tf32, Left left, Right right, Result result)
{
    using LeftSlab = Slab<Left, Shape::ROWS>;
    using RightSlab = Slab<Right, Shape::COLUMNS>;
    __shared__ LeftSlab a;
    __shared__ RightSlab b;

    uint32_t across = (n.columns + Shape::COLUMNS - 1) / Shape::COLUMNS,
             down = (n.rows + Shape::ROWS - 1) / Shape::ROWS;
    Cell corner = { blockIdx.x / across / down, blockIdx.y, blockIdx.x / across % down * Shape::ROWS,
                    blockIdx.x % across * Shape::COLUMNS };
    uint32_t each = ((n.depth + SLAB - 1) / SLAB + n.slices - 1) / n.slices * SLAB;
    uint32_t first = corner.slice * each, end = min(first + each, n.depth);
    if (n.triangle == Triangle::LOWER_RESULT && corner.column >= corner.row + Shape::ROWS)
        return;
    first = n.triangle == Triangle::UPPER_LEFT ? max(first, corner.row) : first;
    end = n.triangle == Triangle::LOWER_LEFT ? min(end, corner.row + Shape::ROWS) : end;
    bool sums_column = Result::SUMS_COLUMNS && corner.row == 0 && threadIdx.x < Shape::COLUMNS;

    float4 next_a[LeftSlab::FOURS], next_b[RightSlab::FOURS];
    auto fetch = [&](uint32_t depth) {
        LeftSlab::template fetch<BY_FOURS>(next_a, left, corner.batch, make_uint2(corner.row, depth),
                                           make_uint2(n.rows, end));
        RightSlab::template fetch<BY_FOURS>(next_b, right, corner.batch, make_uint2(corner.column, depth),
                                            make_uint2(n.columns, end));
    };
    TileSums<Shape> tile;
    float column_sum = 0;
    fetch(first);
    for (uint32_t depth = first; depth < end; depth += SLAB) {
        a.put(next_a, tf32);
        b.put(next_b, tf32);
        __syncthreads();
        fetch(depth + SLAB);
        if (tf32)
            tile.add_tf32(a, b);
        else
            tile.add_fp32(a, b);
        for (uint32_t k = 0; sums_column && k < SLAB; k++)
            column_sum += tf32 ? __uint_as_float(__float_as_uint(b(threadIdx.x, k)) & ~0x1fffu) : b(threadIdx.x, k);
        __syncthreads();
    }

    tile.each([&](float sum, uint32_t row, uint32_t column) {
        if (corner.row + row < n.rows && corner.column + column < n.columns)
            result.store({ corner.batch, corner.slice, corner.row + row, corner.column + column }, sum);
    });
    if (sums_column && corner.column + threadIdx.x < n.columns)
        result.store({ corner.batch, corner.slice, n.rows, corner.column + threadIdx.x }, column_sum);
}

template <class Shape, class Left, class Right, class Result>
void multiply(card *card, Shape, const Products &n, const Left &left, const Right &right, const Result &result)
{
    auto kernel =
        n.by_fours ? tile_kernel<Shape, true, Left, Right, Result> : tile_kernel<Shape, false, Left, Right, Result>;
    launch(card, kernel, dim3(Shape::tiles(n), n.slices), TILE_THREADS, n, card->precision != PRECISION_FP32, left,
           right, result);
}
