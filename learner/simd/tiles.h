/* The matrix product. A tile is written for a constant height and number of vectors, so that its sums stay in
 * registers, and the shape of what is left picks the copy. */
#pragma once

#include "simd/vector.h"

enum walk { WALK_BY_STRIDE, WALK_BY_LIST, WALK_LANEWISE };

/* All but the first three are constants. */
struct tile {
    int64_t row, column;
    const float *b;
    int height, vectors;
    enum walk walk;
};

INLINE int64_t place_on(struct axis axis, int64_t i)
{
    return axis.list ? axis.list[i] : i * axis.stride;
}

INLINE void tile_store(const struct product *p, const struct tile t, vec sums[TILE_ROWS][TILE_VECTORS])
{
    const int64_t rows = p->rows - t.row, columns = p->columns - t.column;
    const struct axis c_rows = p->c_rows;
    const bool add = p->add;
    float *const c = p->c + t.column;
    UNROLLED
    for (int i = 0; i < t.height; i++) {
        if (i >= rows)
            break;
        float *to = c + place_on(c_rows, t.row + i);
        UNROLLED
        for (int j = 0; j < t.vectors; j++, to += LANES) {
            int64_t left = j < t.vectors - 1 ? LANES : columns - j * LANES;
            store_up_to(to, add ? sums[i][j] + load_up_to(to, left) : sums[i][j], left);
        }
    }
}

INLINE void tile_step(const struct tile t, vec sums[TILE_ROWS][TILE_VECTORS], const float *a[TILE_ROWS], int64_t at,
                      const float *b, int64_t left)
{
    vec row[TILE_VECTORS];
    UNROLLED
    for (int j = 0; j < t.vectors; j++)
        row[j] = t.walk == WALK_LANEWISE ? load_up_to(b, left) : load(b + j * LANES);
    UNROLLED
    for (int i = 0; i < t.height; i++) {
        UNROLLED
        for (int j = 0; j < t.vectors; j++)
            sums[i][j] += t.walk == WALK_LANEWISE ? load_up_to(a[i] + at, left) * row[j] : a[i][at] * row[j];
    }
}

INLINE void tile_run(const struct product *p, const struct tile t)
{
    const int64_t left = p->columns - t.column;
    vec sums[TILE_ROWS][TILE_VECTORS];
    const float *a[TILE_ROWS], *b = t.b;
    UNROLLED
    for (int j = 0; j < t.vectors; j++) {
        vec start = p->bias ? load_up_to(p->bias + t.column + j * LANES, left - j * LANES) : (vec){ 0 };
        UNROLLED
        for (int i = 0; i < t.height; i++)
            sums[i][j] = start;
    }
    UNROLLED
    for (int i = 0; i < t.height; i++)
        a[i] = p->a + place_on(p->a_rows, MIN(t.row + i, p->rows - 1)) + (t.walk == WALK_LANEWISE ? t.column : 0);
    for (int64_t k = 0; k < p->depth; k++, b += p->b.row_stride)
        tile_step(t, sums, a, t.walk == WALK_BY_STRIDE ? k * p->a_steps.stride : p->a_steps.list[k], b, left);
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
        if (TILE_VECTORS > 2 && width > 2 * LANES)
            panel_run(p, column, b, TILE_VECTORS, walk);
        else if (width > LANES)
            panel_run(p, column, b, 2, walk);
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
    for (int64_t column = 0; column < p->columns; column += LANES)
        panel_run(p, column, p->b.data + column, 1, WALK_LANEWISE);
}
