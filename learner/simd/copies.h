/* The loops that only rearrange. simd.h has their contracts. */
#pragma once

#include <string.h>

#include "simd/vector.h"

/* Interleaving the two halves of the rows, once for each bit of a lane's number, swaps rows with lanes. */
INLINE void transpose_block(vec rows[LANES])
{
    UNROLLED
    for (int round = 0; round < __builtin_ctz(LANES); round++) {
        vec zipped[LANES];
        UNROLLED
        for (int i = 0; i < LANES / 2; i++) {
            zipped[2 * i] = SHUFFLE(rows[i], rows[i + LANES / 2], ZIP_LOW);
            zipped[2 * i + 1] = SHUFFLE(rows[i], rows[i + LANES / 2], ZIP_HIGH);
        }
        UNROLLED
        for (int i = 0; i < LANES; i++)
            rows[i] = zipped[i];
    }
}

static void transpose(float *to, int64_t to_stride, const float *from, int64_t from_stride, int64_t rows,
                      int64_t columns)
{
    for (int64_t row = 0; row < rows; row += LANES)
        for (int64_t column = 0; column < columns; column += LANES) {
            vec block[LANES];
            UNROLLED
            for (int i = 0; i < LANES; i++)
                block[i] = load_up_to(from + MIN(row + i, rows - 1) * from_stride + column, columns - column);
            transpose_block(block);
            UNROLLED
            for (int i = 0; i < LANES; i++)
                if (column + i < columns)
                    store_up_to(to + (column + i) * to_stride + row, block[i], rows - row);
        }
}

/* Stores whole vectors, in the order of the rows. */
INLINE void copy_rows(float *to, int64_t to_stride, const float *from, int64_t stride, int64_t rows, int64_t length)
{
    for (int64_t i = 0; i < rows; i++, to += to_stride, from += stride) {
        UNROLLED
        for (int j = 0; j < TILE_VECTORS * LANES; j += LANES)
            if (j < length)
                store(to + j, load_up_to(from + j, length - j));
    }
}

/* Reads a few rows from end to end, which the hardware can prefetch, and so writes several lines of a panel at once.
 * The usual lengths get copies without a branch. */
static void pack_rows(struct panels to, const float *from, int64_t stride, int64_t depth, int64_t columns)
{
    enum { ROWS = 8 };
    for (int64_t i = 0; i < depth; i += ROWS, from += ROWS * stride) {
        float *panel = to.data + i * to.row_stride;
        for (int64_t column = 0; column < columns; column += to.width, panel += to.panel_stride) {
            const int64_t rows = MIN(ROWS, depth - i), length = MIN(round_up(to.width, LANES), columns - column);
            if (length == TILE_VECTORS * LANES)
                copy_rows(panel, to.row_stride, from + column, stride, rows, TILE_VECTORS * LANES);
            else if (length == LANES)
                copy_rows(panel, to.row_stride, from + column, stride, rows, LANES);
            else
                copy_rows(panel, to.row_stride, from + column, stride, rows, length);
        }
    }
}

static void pack(struct panels to, struct matrix from, int64_t depth, int64_t columns)
{
    if (from.column_stride == 1) {
        pack_rows(to, from.data, from.row_stride, depth, columns);
        return;
    }
    for (int64_t column = 0; column < columns; column += to.width, to.data += to.panel_stride)
        transpose(to.data, to.row_stride, from.data + column * from.column_stride, from.column_stride,
                  MIN(to.width, columns - column), depth);
}
