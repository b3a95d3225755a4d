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

INLINE void add_terms_at(float *to, const float *const *rows, const float *factors, int64_t at, int64_t left)
{
    vec sum = load(to + at);
    UNROLLED
    for (int i = 0; i < TERMS_AT_ONCE; i++)
        sum += factors[i] * load_up_to(rows[i] + at, left);
    store(to + at, sum);
}

/* A few rows are read side by side from end to end, which the processor's own prefetching can follow. */
static void add_terms(float *to, const float *from, const struct sparse_term *terms, int64_t n_terms, int64_t count)
{
    for (const struct sparse_term *group = terms; group < terms + n_terms; group += TERMS_AT_ONCE) {
        const float *rows[TERMS_AT_ONCE];
        float factors[TERMS_AT_ONCE];
        UNROLLED
        for (int i = 0; i < TERMS_AT_ONCE; i++) {
            rows[i] = from + group[i].offset;
            factors[i] = group[i].factor;
        }
        int64_t at = 0;
        for (; at + LANES <= count; at += LANES)
            add_terms_at(to, rows, factors, at, LANES);
        if (at < count)
            add_terms_at(to, rows, factors, at, MIN(count - at, LANES - 1));
    }
}
