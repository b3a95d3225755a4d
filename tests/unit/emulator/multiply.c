#include "multiply.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "calls.h"

static float element(const struct emu_matrix *matrix, long long index, bool tf32)
{
    union {
        uint32_t bits;
        float value;
    } x;
    if (matrix->type == CUDA_R_16BF)
        x.bits = (uint32_t)((const uint16_t *)matrix->data)[index] << 16;
    else
        x.value = ((const float *)matrix->data)[index];
    if (tf32 && !isnan(x.value))
        x.bits = (x.bits + 0x1000) & 0xffffe000;
    return x.value;
}

/* One matrix of the batch as dense columns of floats, with its op and the rounding done. */
static void unpack(float *to, const struct emu_matrix *matrix, int batch, int rows, int columns, bool tf32)
{
    long long down = matrix->op == CUBLAS_OP_N ? 1 : matrix->leading;
    long long across = matrix->op == CUBLAS_OP_N ? matrix->leading : 1;
    for (int column = 0; column < columns; column++)
        for (int row = 0; row < rows; row++)
            *to++ = element(matrix, batch * matrix->stride + column * across + row * down, tf32);
}

static void matrix_times_vector(float *restrict sums, const float *a, const float *b, size_t m, size_t k)
{
    size_t l = 0;
    memset(sums, 0, m * sizeof *sums);
    for (; l + 4 <= k; l += 4, a += 4 * m)
        for (size_t i = 0; i < m; i++)
            sums[i] += (a[i] * b[l] + a[m + i] * b[l + 1]) + (a[2 * m + i] * b[l + 2] + a[3 * m + i] * b[l + 3]);
    for (; l < k; l++, a += m)
        for (size_t i = 0; i < m; i++)
            sums[i] += a[i] * b[l];
}

void emu_multiply(const void *data)
{
    const struct emu_product *p = data;
    size_t m = p->m, n = p->n, k = p->k;
    float *a = emu_need(calloc(m * k + k * n + m, sizeof *a)), *b = a + m * k, *sums = b + k * n;
    for (int batch = 0; batch < p->batches; batch++) {
        unpack(a, &p->a, batch, m, k, p->tf32);
        unpack(b, &p->b, batch, k, n, p->tf32);
        for (size_t column = 0; column < n; column++) {
            float *c = (float *)p->c.data + batch * p->c.stride + column * p->c.leading;
            matrix_times_vector(sums, a, b + column * k, m, k);
            for (size_t i = 0; i < m; i++)
                c[i] = p->alpha * sums[i] + (p->beta == 0 ? 0 : p->beta * c[i]);
        }
    }
    free(a);
}
