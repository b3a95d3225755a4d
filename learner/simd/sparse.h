/* Products with a sparse matrix. The loop is written for a constant number of vectors, so that its sums stay in
 * registers, and a switch picks the copy. */
#pragma once

#include "simd/vector.h"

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
