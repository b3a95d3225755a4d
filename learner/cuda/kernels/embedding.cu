#include "cuda/kernels/pointwise.cuh"

void cuda_embedding(card *card, const call *call)
{
    const int32_t *ids = integers(call->stages[0].in[0]);
    const float *table = floats(call->stages[0].in[1]);
    Divisor size = width_of(call->stages[0].in[1]);
    produce(card, call, 1, [=] __device__(uint32_t at) { return table[ids[at / size] * size.value + at % size]; });
}

__device__ static bool comes_earlier(const int32_t *ids, uint32_t place)
{
    for (uint32_t first = 0; first < place; first += THREADS)
        if (__syncthreads_or(first + threadIdx.x < place && ids[first + threadIdx.x] == ids[place]))
            return true;
    return false;
}

/* Atomic additions would come in another order each time. So there is a block for each use of an id and each WARP
 * columns, and that of the id's first use sums all its uses. */
__global__ static void __launch_bounds__(THREADS)
    embedding_gradient_kernel(float *dtable, const float *dy, const int32_t *ids, uint32_t count, uint32_t size)
{
    __shared__ float by_warp[WARPS][WARP];
    uint32_t place = blockIdx.x, warp = threadIdx.x / WARP, lane = threadIdx.x % WARP,
             column = blockIdx.y * WARP + lane;
    if (comes_earlier(ids, place))
        return;
    float sum = 0;
    for (uint32_t first = place + warp * WARP; first < count; first += THREADS) {
        uint32_t uses = __ballot_sync(ALL_LANES, first + lane < count && ids[first + lane] == ids[place]);
        for (; uses && column < size; uses &= uses - 1)
            sum += dy[(first + __ffs((int)uses) - 1) * size + column];
    }
    by_warp[warp][lane] = sum;
    __syncthreads();
    if (warp > 0 || column >= size)
        return;
    for (uint32_t other = 1; other < WARPS; other++)
        sum += by_warp[other][lane];
    dtable[ids[place] * size + column] = sum;
}

void cuda_embedding_gradient(card *card, const call *call)
{
    const tensor *in = call->stages[0].in, &dtable = call->stages[0].out[0];
    uint32_t count = count_of(in[1]), size = width_of(dtable);
    CUDA(card, cudaMemsetAsync, dtable.data, 0, tensor_bytes(&dtable), card->lane->stream);
    launch(card, embedding_gradient_kernel, dim3(count, blocks_for(size, WARP)), THREADS, floats(dtable), floats(in[0]),
           integers(in[1]), count, size);
}
