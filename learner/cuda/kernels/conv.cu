/* Convolution and its gradients as tiled products that read the windows where they lie. A batch is a group. */
#include "cuda/kernels/columns.cuh"
#include "cuda/kernels/pointwise.cuh"
#include "cuda/kernels/tile.cuh"

extern "C" {
#include "ops/conv.h"
}

struct Images {
    Divisor height, width;
    Divisor group_channels;
    uint32_t channels;

    __device__ Place place(uint32_t group, uint32_t image, uint32_t row, uint32_t column, uint32_t channel) const
    {
        return { ((image * height.value + row) * width.value + column) * channels + group * group_channels.value +
                     channel,
                 bool((row < height.value) & (column < width.value)) }; /* those above or to the left have wrapped */
    }
};

struct Geometry {
    Images x, y;
    Divisor size, stride;
    uint32_t padding, images, groups;

    explicit Geometry(const struct conv_sizes &n)
        : x{ n.height, n.width, n.channels / n.groups, (uint32_t)n.channels }, y{ n.out_height, n.out_width,
                                                                                  n.filters / n.groups,
                                                                                  (uint32_t)n.filters },
          size(n.size), stride(n.stride), padding((uint32_t)n.padding), images((uint32_t)n.images),
          groups((uint32_t)n.groups)
    {
    }

    uint32_t pixels(const Images &of) const
    {
        return images * of.height.value * of.width.value;
    }

    uint32_t taps(const Images &of) const
    {
        return size.value * size.value * of.group_channels.value;
    }

    Products products(uint32_t rows, uint32_t columns, uint32_t depth) const
    {
        return { groups, rows, columns, depth, x.group_channels.value % 4 == 0 && y.group_channels.value % 4 == 0 };
    }
};

/* A line for each pixel of y, which holds its window of x. */
template <bool DEPTH_IS_TAPS> struct Patches {
    static constexpr bool ALONG_DEPTH = DEPTH_IS_TAPS;
    const float *data;
    Geometry n;

    __device__ Place place(uint32_t group, uint32_t pixel, uint32_t tap) const
    {
        uint32_t line = pixel / n.y.width, cell = tap / n.x.group_channels;
        return n.x.place(group, line / n.y.height, line % n.y.height * n.stride.value - n.padding + cell / n.size,
                         pixel % n.y.width * n.stride.value - n.padding + cell % n.size, tap % n.x.group_channels);
    }
};

/* A line for each pixel of x, which holds, for each cell of the window, the pixel of dy that saw it there. */
template <bool STRIDED> struct Echoes {
    static constexpr bool ALONG_DEPTH = true;
    const float *data;
    Geometry n;

    __device__ Place place(uint32_t group, uint32_t pixel, uint32_t tap) const
    {
        uint32_t line = pixel / n.x.width, cell = tap / n.y.group_channels, image = line / n.x.height,
                 filter = tap % n.y.group_channels;
        uint32_t row = line % n.x.height + n.padding - cell / n.size,
                 column = pixel % n.x.width + n.padding - cell % n.size;
        if (!STRIDED)
            return n.y.place(group, image, row, column, filter);
        Place place = n.y.place(group, image, row / n.stride, column / n.stride, filter);
        place.exists &= ((int32_t)(row | column) >= 0) & ((row % n.stride | column % n.stride) == 0);
        return place;
    }
};

/* A group's columns of a matrix that has one for each filter: the weight, or dy. */
struct ByFilter {
    static constexpr bool ALONG_DEPTH = false;
    const float *data;
    Images y;

    __device__ Place place(uint32_t group, uint32_t row, uint32_t filter) const
    {
        return { row * y.channels + group * y.group_channels.value + filter, true };
    }
};

/* The weight with a line for each channel, in the order of Echoes. */
struct ByChannel {
    static constexpr bool ALONG_DEPTH = true;
    const float *data;
    Geometry n;

    __device__ Place place(uint32_t group, uint32_t channel, uint32_t tap) const
    {
        uint32_t row = tap / n.y.group_channels * n.x.group_channels.value + channel;
        return { row * n.y.channels + group * n.y.group_channels.value + tap % n.y.group_channels, true };
    }
};

struct ToImages {
    static constexpr bool SUMS_COLUMNS = false;
    float *data;
    Images of;
    const float *bias;
    bool rectifies;

    __device__ void store(Cell cell, float sum) const
    {
        uint32_t channel = cell.batch * of.group_channels.value + cell.column;
        sum += bias ? __ldg(bias + channel) : 0;
        data[cell.row * of.channels + channel] = rectifies ? relu(sum) : sum;
    }
};

/* For each slice of the pixels, its part of dw and then of db. */
struct ToSlices {
    static constexpr bool SUMS_COLUMNS = true;
    float *data;
    Images y;
    size_t slice_floats;

    __device__ void store(Cell cell, float sum) const
    {
        data[cell.slice * slice_floats + cell.row * y.channels + cell.batch * y.group_channels.value + cell.column] =
            sum;
    }
};

template <class Left, class Right, class Result>
static void multiply(card *card, const Products &n, const Left &left, const Right &right, const Result &result)
{
    with_tile_for(n.columns, [&](auto shape) { multiply(card, shape, n, left, right, result); });
}

/* For operands that have x and w next to each other. */
static Geometry geometry_of(const operands &conv, int x)
{
    return Geometry(conv_sizes(&attributes_of<conv_attributes>(conv), &conv.in[x], &conv.in[x + 1]));
}

void cuda_conv(card *card, const call *call)
{
    const tensor *in = call->stages[0].in;
    Geometry n = geometry_of(call->stages[0], 0);
    multiply(card, n.products(n.pixels(n.y), n.y.group_channels.value, n.taps(n.x)), Patches<true>{ floats(in[0]), n },
             ByFilter{ floats(in[1]), n.y },
             ToImages{ floats(call_last(call)->out[0]), n.y, floats(in[2]), call->n_stages > 1 });
}

/* The weight is small and the pixels are many, so they are cut into enough slices to keep the card busy. */
static Products weight_products(const card *card, const Geometry &n)
{
    constexpr uint32_t SLABS_MIN = 4;
    Products products = n.products(n.taps(n.x), n.y.group_channels.value, n.pixels(n.y));
    uint32_t tiles = with_tile_for(products.columns, [&](auto shape) { return shape.tiles(products); });
    products.slices =
        MAX(1, MIN(TILES_PER_MULTIPROCESSOR * card->multiprocessors / tiles, products.depth / (SLABS_MIN * SLAB)));
    return products;
}

size_t cuda_conv_gradient_workspace(const device *device, const call *call)
{
    const operands &conv = call->stages[0];
    uint32_t slices = weight_products(reinterpret_cast<const card *>(device), geometry_of(conv, 1)).slices;
    return slices * (tensor_bytes(&conv.out[0]) + tensor_bytes(&conv.out[1]));
}

static void derive_weight(card *card, const operands &conv, const Geometry &n, float *slices)
{
    float *dw = floats(conv.out[0]), *db = floats(conv.out[1]);
    uint32_t weights = count_of(conv.out[0]), both = weights + count_of(conv.out[1]);
    Products products = weight_products(card, n);
    multiply(card, products, Patches<false>{ floats(conv.in[1]), n }, ByFilter{ floats(conv.in[0]), n.y },
             ToSlices{ slices, n.y, both });
    auto term = [=] __device__(uint32_t slice, uint32_t at) {
        return make_float2(slices[(size_t)slice * both + at], 0);
    };
    auto finish = [=] __device__(uint32_t at, float2 sum) { *(at < weights ? dw + at : db + (at - weights)) = sum.x; };
    sum_columns(card, products.slices, both, term, finish);
}

template <bool STRIDED> static void derive_input(card *card, const operands &conv, const Geometry &n)
{
    multiply(card, n.products(n.pixels(n.x), n.x.group_channels.value, n.taps(n.y)),
             Echoes<STRIDED>{ floats(conv.in[0]), n }, ByChannel{ floats(conv.in[2]), n },
             ToImages{ floats(conv.out[2]), n.x, nullptr, false });
}

void cuda_conv_gradient(card *card, const call *call)
{
    const operands &conv = call->stages[0];
    Geometry n = geometry_of(conv, 1);
    if (conv.out[2].data)
        (n.stride.value > 1 ? derive_input<true> : derive_input<false>)(card, conv, n);
    if (conv.out[0].data)
        derive_weight(card, conv, n, static_cast<float *>(call->workspace));
}
