/* The matrix product. A tile is written for a constant height and number of vectors, so that its sums stay in
 * registers, and the shape of what is left picks the copy. */
#pragma once

#include "simd/vector.h"

enum { STEPS_PER_FETCH = 64 };
enum walk { WALK_BY_STRIDE, WALK_BY_LIST, WALK_LANEWISE };

/* All but the first three are constants. */
struct tile {
    int64_t row, column;
    const float *b;
    int height, vectors;
    enum walk walk;
};

/* Where the tile's rows are along `axis`. Those past the end of the product repeat its last. */
INLINE void tile_places(int64_t places[TILE_ROWS], struct axis axis, const struct tile t, int64_t rows)
{
    if (axis.list) {
        UNROLLED
        for (int i = 0; i < t.height; i++)
            places[i] = axis.list[t.row + MIN(i, rows - 1)];
        return;
    }
    places[0] = t.row * axis.stride;
    UNROLLED
    for (int i = 1; i < t.height; i++)
        places[i] = places[i - 1] + (i < rows ? axis.stride : 0);
}

INLINE void tile_store_as(const struct product *p, const struct tile t, vec sums[TILE_ROWS][TILE_VECTORS], int64_t rows,
                          int64_t columns, bool add)
{
    int64_t places[TILE_ROWS];
    float *const c = p->c + t.column;
    tile_places(places, p->c_rows, t, rows);
    UNROLLED
    for (int i = 0; i < t.height; i++) {
        if (i >= rows)
            break;
        UNROLLED
        for (int j = 0; j < t.vectors; j++) {
            float *to = c + places[i] + j * LANES;
            int64_t left = j < t.vectors - 1 ? LANES : columns - j * LANES;
            store_up_to(to, add ? sums[i][j] + load_up_to(to, left) : sums[i][j], left);
        }
    }
}

/* A whole tile gets copies without a branch. */
INLINE void tile_store(const struct product *p, const struct tile t, vec sums[TILE_ROWS][TILE_VECTORS])
{
    const int64_t rows = p->rows - t.row, columns = p->columns - t.column;
    if (t.height < TILE_ROWS || rows < t.height || columns < t.vectors * LANES)
        tile_store_as(p, t, sums, rows, columns, p->add);
    else if (p->add)
        tile_store_as(p, t, sums, t.height, t.vectors * LANES, true);
    else
        tile_store_as(p, t, sums, t.height, t.vectors * LANES, false);
}

INLINE void tile_step(const struct tile t, vec sums[TILE_ROWS][TILE_VECTORS], const float *a[TILE_ROWS], int64_t at,
                      const float *b, int64_t left)
{
    vec row[TILE_VECTORS];
    UNROLLED
    for (int j = 0; j < t.vectors; j++)
        row[j] = t.walk == WALK_LANEWISE ? load_up_to(b + j * LANES, left) : load(b + j * LANES);
    UNROLLED
    for (int i = 0; i < t.height; i++) {
        UNROLLED
        for (int j = 0; j < t.vectors; j++)
            sums[i][j] +=
                t.walk == WALK_LANEWISE ? load_up_to(a[i] + at + j * LANES, left) * row[j] : a[i][at] * row[j];
    }
}

/* The loop needs nearly every integer register, and keeps them only if the compiler sees no way to share them. */
INLINE void tile_steps(const struct product *p, const struct tile t, vec sums[TILE_ROWS][TILE_VECTORS],
                       const float *a[TILE_ROWS], int64_t first, int64_t end)
{
    const int64_t b_stride = p->b.row_stride, step = p->a_steps.stride;
    const int64_t left = t.vectors > 1 ? LANES : p->columns - t.column;
    const float *b = t.b + first * b_stride;
    UNROLLED
    for (int i = 0; i < t.height; i++)
        __asm__("" : "+r"(a[i]));
    if (t.walk == WALK_BY_STRIDE)
        for (int64_t at = first * step, stop = end * step; at < stop; at += step, b += b_stride)
            tile_step(t, sums, a, at, b, left);
    else
        for (const int64_t *at = p->a_steps.list + first; at < p->a_steps.list + end; at++, b += b_stride)
            tile_step(t, sums, a, *at, b, left);
}

INLINE void tile_run(const struct product *p, const struct tile t)
{
    const int64_t left = p->columns - t.column;
    vec sums[TILE_ROWS][TILE_VECTORS];
    const float *a[TILE_ROWS];
    UNROLLED
    for (int j = 0; j < t.vectors; j++) {
        vec start = p->bias ? load_up_to(p->bias + t.column + j * LANES, left - j * LANES) : (vec){ 0 };
        UNROLLED
        for (int i = 0; i < t.height; i++)
            sums[i][j] = start;
    }
    int64_t places[TILE_ROWS];
    if (p->rows - t.row >= t.height)
        tile_places(places, p->a_rows, t, t.height);
    else
        tile_places(places, p->a_rows, t, p->rows - t.row);
    UNROLLED
    for (int i = 0; i < t.height; i++)
        a[i] = p->a + places[i] + (t.walk == WALK_LANEWISE ? t.column : 0);
    for (int64_t k = 0; k < p->depth;) {
        int64_t end = p->ahead && p->ahead->count > 0 ? MIN(k + STEPS_PER_FETCH, p->depth) : p->depth;
        if (p->ahead)
            ahead_fetch(p->ahead, (end - k) * t.height * t.vectors);
        tile_steps(p, t, sums, a, k, end);
        k = end;
    }
    tile_store(p, t, sums);
}

/* The last strip is often short, and in a small matrix that is a large part of the work. */
INLINE void panel_run(const struct product *p, int64_t column, const float *b, const int vectors, const enum walk walk)
{
    int64_t row = 0;
    for (; p->rows - row > 4; row += TILE_ROWS)
        tile_run(p, (struct tile){ row, column, b, TILE_ROWS, vectors, walk });
    if (p->rows - row > 2)
        tile_run(p, (struct tile){ row, column, b, 4, vectors, walk });
    else if (p->rows > row)
        tile_run(p, (struct tile){ row, column, b, 2, vectors, walk });
}

INLINE void multiply_by(const struct product *p, const enum walk walk)
{
    const float *b = p->b.data;
    for (int64_t column = 0; column < p->columns; column += p->b.width, b += p->b.panel_stride) {
        int64_t width = MIN(p->b.width, p->columns - column);
        if (width > (TILE_VECTORS - 1) * LANES)
            panel_run(p, column, b, TILE_VECTORS, walk);
#if TILE_VECTORS == 3
        else if (width > LANES)
            panel_run(p, column, b, 2, walk);
#endif
        else
            panel_run(p, column, b, 1, walk);
    }
}

static void multiply(const struct product *p)
{
    if (p->a_steps.list)
        multiply_by(p, WALK_BY_LIST);
    else
        multiply_by(p, WALK_BY_STRIDE);
}

static void multiply_lanewise(const struct product *p)
{
    int64_t column = 0;
    for (; column + 2 * LANES <= p->columns; column += 2 * LANES)
        panel_run(p, column, p->b.data + column, 2, WALK_LANEWISE);
    for (; column < p->columns; column += LANES)
        panel_run(p, column, p->b.data + column, 1, WALK_LANEWISE);
}
