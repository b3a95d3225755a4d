/* The gradient of whatever was added to every row: a bias, or a table of positions. */
#include "cuda/kernels/columns.cuh"

void cuda_sum_rows(card *card, const call *call)
{
    const float *dy = floats(call->stages[0].in[0]);
    float *sums = floats(call->stages[0].out[0]);
    uint32_t columns = count_of(call->stages[0].out[0]);
    auto term = [=] __device__(uint32_t row, uint32_t column) { return make_float2(dy[row * columns + column], 0); };
    auto finish = [=] __device__(uint32_t column, float2 sum) { sums[column] = sum.x; };
    sum_columns(card, count_of(call->stages[0].in[0]) / columns, columns, term, finish);
}
