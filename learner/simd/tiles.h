/* The loops that multiply. simd.h has their contracts. Each is written for a constant number of vectors, so that its
 * sums stay in registers, and a switch picks the copy. */
#pragma once

#include "simd/vector.h"

enum { PANEL = LANES * TILE_VECTORS };

INLINE void tile_store(const struct tile *tile, vec sums[TILE_ROWS][TILE_VECTORS], const int height, const int vectors)
{
    const int rows = tile->rows;
    const bool add = tile->add;
    UNROLLED
    for (int i = 0; i < height; i++) {
        if (i >= rows)
            break;
        float *c = tile->c + tile->c_rows[i];
        UNROLLED
        for (int j = 0; j < vectors; j++)
            store(c + j * LANES, add ? sums[i][j] + load(c + j * LANES) : sums[i][j]);
    }
}

INLINE void tile_of(const struct tile *tile, const int height, const int vectors)
{
    vec sums[TILE_ROWS][TILE_VECTORS] = { 0 };
    const float *a[TILE_ROWS], *b = tile->b;
    UNROLLED
    for (int i = 0; i < height; i++)
        a[i] = tile->a + tile->a_rows[i];
    for (int64_t run = 0; run < tile->runs; run++) {
        int64_t at = run * tile->run_stride, end = at + tile->run_length * tile->step;
        for (; at < end; at += tile->step, b += tile->b_stride) {
            vec row[TILE_VECTORS];
            UNROLLED
            for (int j = 0; j < vectors; j++)
                row[j] = load(b + j * LANES);
            UNROLLED
            for (int i = 0; i < height; i++) {
                UNROLLED
                for (int j = 0; j < vectors; j++)
                    sums[i][j] += a[i][at] * row[j];
            }
        }
    }
    tile_store(tile, sums, height, vectors);
}

/* A matrix's last strip is often short, and in a small one that is a large part of the work. */
INLINE void tile_of_width(const struct tile *tile, const int vectors)
{
    if (tile->rows > 4)
        tile_of(tile, TILE_ROWS, vectors);
    else if (tile->rows > 2)
        tile_of(tile, 4, vectors);
    else
        tile_of(tile, 2, vectors);
}

static void tile_any(const struct tile *tile)
{
    switch (tile->vectors) {
#if TILE_VECTORS == 4
    case 4:
        tile_of_width(tile, 4);
        break;
    case 3:
        tile_of_width(tile, 3);
        break;
#endif
    case 2:
        tile_of_width(tile, 2);
        break;
    default:
        tile_of_width(tile, 1);
    }
}

INLINE int64_t panel_width(int64_t columns_left)
{
    return MIN(PANEL, (columns_left + LANES - 1) / LANES * LANES);
}

/* Reads each row from end to end, which is what the hardware can prefetch. */
static void pack_rows(float *to, const float *from, int64_t stride, int64_t depth, int64_t columns)
{
    for (int64_t i = 0; i < depth; i++, from += stride)
        for (int64_t panel = 0; panel < columns; panel += PANEL) {
            int64_t width = panel_width(columns - panel);
            for (int64_t j = 0; j < width; j += LANES)
                store(to + panel * depth + i * width + j, load_up_to(from + panel + j, columns - panel - j));
        }
}

/* Interleaving the two halves of the rows, once for each bit of a lane's number, swaps rows with lanes. */
INLINE void transpose(vec rows[LANES])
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

/* Up to LANES columns that each lie along a row of memory, as one vector in each of `depth` rows. */
static void pack_across(float *to, int64_t width, const float *from, int64_t stride, int64_t depth, int64_t columns)
{
    for (int64_t i = 0; i < depth; i += LANES) {
        vec block[LANES];
        UNROLLED
        for (int j = 0; j < LANES; j++)
            block[j] = j < columns ? load_up_to(from + j * stride + i, depth - i) : (vec){ 0 };
        transpose(block);
        UNROLLED
        for (int j = 0; j < LANES; j++)
            if (i + j < depth)
                store(to + (i + j) * width, block[j]);
    }
}

static void pack(float *to, struct matrix from, int64_t depth, int64_t columns)
{
    if (from.column_stride == 1) {
        pack_rows(to, from.data, from.row_stride, depth, columns);
        return;
    }
    for (int64_t j = 0; j < columns; j += LANES) {
        int64_t panel = j - j % PANEL;
        pack_across(to + panel * depth + j % PANEL, panel_width(columns - panel), from.data + j * from.column_stride,
                    from.column_stride, depth, columns - j);
    }
}

INLINE void sparse_add_of(float *to, const float *from, const struct sparse *sparse, const int vectors)
{
    for (int64_t i = 0; i < sparse->lists; i++) {
        const struct sparse_term *term = sparse->terms + i * sparse->capacity, *end = term + sparse->lengths[i];
        if (term == end)
            continue;
        vec sums[SPARSE_VECTORS_MAX] = { 0 };
        do {
            const float *row = from + term->offset;
            UNROLLED
            for (int j = 0; j < vectors; j++)
                sums[j] += term->factor * load(row + j * LANES);
        } while (++term < end);
        float *target = to + sparse->targets[i];
        UNROLLED
        for (int j = 0; j < vectors; j++)
            store(target + j * LANES, sums[j] + load(target + j * LANES));
    }
}

#define SPARSE_CASE(vectors) \
    case vectors: \
        sparse_add_of(to, from, sparse, vectors); \
        break

static void sparse_add_any(float *to, const float *from, const struct sparse *sparse, int vectors)
{
    switch (vectors) {
        SPARSE_CASE(1);
        SPARSE_CASE(2);
        SPARSE_CASE(3);
        SPARSE_CASE(4);
        SPARSE_CASE(5);
        SPARSE_CASE(6);
        SPARSE_CASE(7);
        SPARSE_CASE(8);
        SPARSE_CASE(9);
        SPARSE_CASE(10);
        SPARSE_CASE(11);
        SPARSE_CASE(SPARSE_VECTORS_MAX);
    }
}
