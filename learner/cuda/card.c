/* Opening and closing a card, and its memory. */
#include "cuda/card.h"

#include "base/text.h"
#include "cuda/replay.h"
#include "cuda/table.h"
#include "cuda/transfers.h"

enum {
    CAPABILITY_TENSOR_FLOATS = 8, /* Ampere, the first with TF32 and bf16 */
    CAPABILITY_HOPPER = 9,
    CALLS_IN_FLIGHT = 12,
};

static bool note_failure(struct card *card, const char *what, const char *cause)
{
    if (!card->failure)
        card->failure = err_new(ERR_INTERNAL, "the GPU failed: %s: %s", what, cause);
    return false;
}

bool card_check(struct card *card, cudaError_t status, const char *what)
{
    if (status == cudaErrorNoKernelImageForDevice)
        return note_failure(card, what, "this build has no code for the card; add it to FFDL_CUDA_ARCHITECTURES");
    return status == cudaSuccess || note_failure(card, what, cudaGetErrorString(status));
}

bool card_check_blas(struct card *card, cublasStatus_t status, const char *what)
{
    return status == CUBLAS_STATUS_SUCCESS || note_failure(card, what, cublasGetStatusString(status));
}

struct err *card_take_failure(struct card *card)
{
    return TAKE(card->failure);
}

static size_t free_bytes(struct card *card)
{
    size_t available = 0, total = 0;
    CUDA(card, cudaMemGetInfo, &available, &total);
    return available;
}

static struct err *refuse_size(struct card *card, size_t bytes)
{
    (void)cudaGetLastError(); /* the refusal itself, which would otherwise be blamed on the next call */
    size_t available = free_bytes(card);
    TRY(card_take_failure(card));
    return err_new(
        ERR_INVALID,
        "the model needs %s (%zu bytes) of the GPU's memory, but only %s (%zu bytes) are free; use a smaller "
        "batch_size or model, or a larger card",
        text_from_bytes(card->arena, (int64_t)bytes), bytes, text_from_bytes(card->arena, (int64_t)available),
        available);
}

static struct err *alloc(struct device *device, size_t bytes, void **memory)
{
    struct card *card = card_of(device);
    cudaError_t status = cudaMalloc(memory, bytes);
    if (status == cudaErrorMemoryAllocation)
        return refuse_size(card, bytes);
    if (!card_check(card, status, "cudaMalloc"))
        return card_take_failure(card);
    CUDA(card, cudaMemsetAsync, *memory, 0, bytes, card->lane->stream);
    if (card->failure)
        CUDA(card, cudaFree, TAKE(*memory));
    return card_take_failure(card);
}

/* A failure here is reported by whatever the card is asked to do next. */
static void release(struct device *device, void *memory, size_t bytes)
{
    struct card *card = card_of(device);
    (void)bytes;
    transfers_flush(card);
    CUDA(card, cudaStreamSynchronize, card->lane->stream);
    replays_forget(card);
    CUDA(card, cudaFree, memory);
}

static void close_card(struct device *device)
{
    struct card *card = card_of(device);
    CUDA(card, cudaDeviceSynchronize, );
    replays_forget(card);
    transfers_close(card);
    if (card->blas)
        BLAS(card, cublasDestroy, card->blas);
    for (struct lane *lane = card->lanes; lane < card->lanes + CARD_LANES; lane++) {
        CUDA(card, cudaFree, lane->meeting);
        CUDA(card, cudaFree, lane->blas_workspace);
        if (lane->stream)
            CUDA(card, cudaStreamDestroy, lane->stream);
    }
    err_free(card->failure); /* all results have been read by now, and each of those reads was checked */
    arena_free(card->arena);
}

static struct err *choose_precision(struct card *card, const struct cudaDeviceProp *properties, enum precision asked)
{
    bool capable = properties->major >= CAPABILITY_TENSOR_FLOATS;
    if (!capable && asked != PRECISION_AUTO && asked != PRECISION_FP32)
        return err_new(ERR_INVALID, "%s has no %s arithmetic; use --precision fp32", properties->name,
                       precision_names[asked]);
    card->precision = asked != PRECISION_AUTO ? asked : capable ? PRECISION_TF32 : PRECISION_FP32;
    card->device.tolerance = card->precision == PRECISION_FP32 ? 3e-4f : 4e-3f;
    return NULL;
}

static struct err *identify(struct card *card, enum precision precision)
{
    struct cudaDeviceProp properties;
    if (!CUDA(card, cudaSetDevice, 0) || !CUDA(card, cudaGetDeviceProperties, &properties, 0))
        return card_take_failure(card);
    TRY(choose_precision(card, &properties, precision));
    card->device.description =
        arena_printf(card->arena, "cuda (%s, %s)", properties.name, precision_names[card->precision]);
    card->multiprocessors = properties.multiProcessorCount;
    card->blas_workspace_bytes = properties.major >= CAPABILITY_HOPPER ? 32 * MIB : 4 * MIB; /* as cuBLAS advises */
    return NULL;
}

static struct err *open_lane(struct card *card, struct lane *lane)
{
    if (!CUDA(card, cudaStreamCreateWithFlags, &lane->stream, cudaStreamNonBlocking))
        return card_take_failure(card);
    TRY(alloc(&card->device, sizeof *lane->meeting, (void **)&lane->meeting));
    return alloc(&card->device, card->blas_workspace_bytes, &lane->blas_workspace);
}

static struct err *open_card(enum precision precision, struct device **out)
{
    static const struct device_ops ops = {
        alloc, release, transfers_upload, transfers_download, replay_run, close_card
    };
    struct arena *arena = arena_new();
    struct card *card = ARENA_NEW(arena, struct card, 1);
    *card = (struct card){
        .device = { .ops = &ops, .kernels = cuda_kernels, .calls_in_flight = CALLS_IN_FLIGHT },
        .arena = arena,
        .lane = card->lanes,
    };
    AUTO(device) device = &card->device;
    TRY(identify(card, precision));
    for (int i = 0; i < CARD_LANES; i++)
        TRY(open_lane(card, &card->lanes[i]));
    BLAS(card, cublasCreate, &card->blas);
    transfers_open(card);
    device->memory_bytes = (int64_t)free_bytes(card);
    TRY(card_take_failure(card));
    *out = TAKE(device);
    return NULL;
}

__attribute__((visibility("default"))) const struct device_plugin DEVICE_PLUGIN = {
    .version = FFDL_VERSION,
    .call_bytes = sizeof(struct call),
    .cuda_version = CUDART_VERSION,
    .open = open_card,
};
