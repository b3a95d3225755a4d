/* Ops that move values and compute nothing, and the kernels that serve transfers. */
#include "cuda/kernels/pointwise.cuh"

extern "C" {
#include "ops/concatenate.h"
#include "ops/flatten.h"
#include "ops/gather.h"
#include "ops/jitter.h"
}

/* Where an element of a batch lies in its table, which may have more than 2^31 of them. */
struct Picker {
    const int32_t *rows;
    Divisor length;

    explicit Picker(const operands &gather)
        : rows(integers(gather.in[1])), length(count_of(gather.out[0]) / count_of(gather.in[1]))
    {
    }

    /* Negative in a row that pads. */
    __device__ int64_t operator()(uint32_t at) const
    {
        return (int64_t)rows[at / length] * length.value + at % length;
    }
};

void cuda_gather_pixels(card *card, const call *call)
{
    const uint8_t *table = static_cast<const uint8_t *>(call->stages[0].in[0].data);
    Picker pick(call->stages[0]);
    produce(card, call, 1,
            [=] __device__(uint32_t at) { return pick(at) < 0 ? 0 : table[pick(at)] * GATHER_PIXEL_SCALE; });
}

void cuda_gather(card *card, const call *call)
{
    const void *table = call->stages[0].in[0].data;
    bool bytes = call->stages[0].in[0].type == DTYPE_U8;
    int32_t padding = attributes_of<gather_attributes>(call->stages[0]).padding;
    Picker pick(call->stages[0]);
    produce(card, call, 1,
            [=] __device__(uint32_t at) { /* with no tail, the bits of the "float" are only stored */
                                          int64_t from = pick(at);
                                          return __int_as_float(from < 0 ? padding
                                                                : bytes  ? static_cast<const uint8_t *>(table)[from]
                                                                         : static_cast<const int32_t *>(table)[from]);
            });
}

void cuda_concatenate(card *card, const call *call)
{
    const tensor *in = call->stages[0].in;
    const float *left = floats(in[0]), *right = floats(in[1]);
    uint32_t left_width = width_of(in[0]), right_width = width_of(in[1]);
    Divisor width = left_width + right_width;
    produce(card, call, 1, [=] __device__(uint32_t at) {
        uint32_t row = at / width, column = at % width;
        return column < left_width ? left[row * left_width + column] : right[row * right_width + column - left_width];
    });
}

void cuda_slice(card *card, const call *call)
{
    const operands &slice = call->stages[0];
    const float *x = floats(slice.in[0]) + attributes_of<slice_attributes>(slice).first;
    uint32_t stride = width_of(slice.in[0]);
    Divisor width = width_of(slice.out[0]);
    produce(card, call, 1, [=] __device__(uint32_t at) { return x[at / width * stride + at % width]; });
}

void cuda_transpose(card *card, const call *call)
{
    const float *x = floats(call->stages[0].in[0]);
    const auto &n = attributes_of<transpose_attributes>(call->stages[0]);
    Divisor rows = n.rows, columns = n.columns;
    produce(card, call, 1, [=] __device__(uint32_t at) {
        uint32_t line = at / rows;
        return x[(line / columns * rows.value + at % rows) * columns.value + line % columns];
    });
}

void cuda_jitter(card *card, const call *call)
{
    const tensor *in = call->stages[0].in;
    const float *x = floats(in[0]);
    const int64_t *step = static_cast<const int64_t *>(in[1].data);
    jitter_attributes attributes = attributes_of<jitter_attributes>(call->stages[0]);
    Divisor height = in[0].shape.dims[1], width = in[0].shape.dims[2], channels = in[0].shape.dims[3];
    produce(card, call, 1, [=] __device__(uint32_t at) {
        uint32_t pixel = at / channels, line = pixel / width, image = line / height;
        jitter moved = jitter_of(&attributes, *step, image);
        uint32_t row = line % height + moved.down; /* which wraps if it is above the image */
        uint32_t column = (moved.flipped ? width.value - 1 - pixel % width : pixel % width) + moved.right;
        bool inside = row < height.value && column < width.value;
        return inside ? x[((image * height.value + row) * width.value + column) * channels.value + at % channels] : 0;
    });
}

/* To the nearest, and ties to even. */
__device__ static uint32_t to_bf16(float value)
{
    uint32_t bits = __float_as_uint(value);
    return value != value ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

struct Narrowing {
    const float *from;
    uint16_t *to;
    uint32_t count;
};

__global__ static void narrow_kernel(Narrowing first, uint32_t first_blocks, Narrowing second)
{
    Narrowing job = blockIdx.x < first_blocks ? first : second;
    uint32_t at = ((blockIdx.x < first_blocks ? blockIdx.x : blockIdx.x - first_blocks) * THREADS + threadIdx.x) * 4;
    if (at + 4 <= job.count) {
        float4 four = *reinterpret_cast<const float4 *>(job.from + at);
        *reinterpret_cast<uint2 *>(job.to + at) =
            make_uint2(to_bf16(four.x) | to_bf16(four.y) << 16, to_bf16(four.z) | to_bf16(four.w) << 16);
    } else {
        for (; at < job.count; at++)
            job.to[at] = (uint16_t)to_bf16(job.from[at]);
    }
}

void cuda_narrow(card *card, const tensor *from, uint16_t *const *to)
{
    Narrowing first = { floats(from[0]), to[0], count_of(from[0]) },
              second = { floats(from[1]), to[1], count_of(from[1]) };
    uint32_t first_blocks = blocks_for(first.count, 4 * THREADS);
    launch(card, narrow_kernel, first_blocks + blocks_for(second.count, 4 * THREADS), THREADS, first, first_blocks,
           second);
}

__global__ static void deliver_kernel(const __grid_constant__ parcel parcel)
{
    for (uint32_t part = 0; part < parcel.n_parts; part++) {
        for (uint32_t i = threadIdx.x; i < parcel.parts[part].count; i += THREADS)
            parcel.parts[part].to[i] = parcel.words[parcel.parts[part].first + i];
        __syncthreads(); /* a later part may overwrite this one */
    }
}

void cuda_deliver(card *card, const parcel *parcel)
{
    launch(card, deliver_kernel, 1, THREADS, *parcel);
}

__global__ static void architecture_kernel(int *to)
{
#ifdef __CUDA_ARCH__
    *to = __CUDA_ARCH__ / 10;
#else
    *to = INT32_MAX; /* emulated, and so built for any */
#endif
}

void cuda_tell_architecture(card *card, int *to)
{
    launch(card, architecture_kernel, 1, 1, to);
}
