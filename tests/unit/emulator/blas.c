/* cuBLAS's handles, and its rules for arguments. */
#include <stdlib.h>

#include "allocation.h"
#include "calls.h"
#include "multiply.h"
#include "stream.h"

#define REQUIRE(condition, status) \
    do { \
        if (!(condition)) \
            return CUBLAS_STATUS_##status; \
    } while (0)

#define ENTER(function, handle) \
    do { \
        REQUIRE(!emu_count_call(function), INTERNAL_ERROR); \
        REQUIRE(handle, NOT_INITIALIZED); \
    } while (0)

enum { WORKSPACE_ALIGNMENT = 256 };

struct cublasContext {
    cudaStream_t stream;
    const void *workspace;
    bool tf32;
};

const char *cublasGetStatusString(cublasStatus_t status)
{
    static const char *const texts[] = {
        [CUBLAS_STATUS_SUCCESS] = "success",
        [CUBLAS_STATUS_NOT_INITIALIZED] = "the library was not initialized",
        [CUBLAS_STATUS_ALLOC_FAILED] = "an allocation failed",
        [CUBLAS_STATUS_INVALID_VALUE] = "an argument is invalid",
        [CUBLAS_STATUS_ARCH_MISMATCH] = "the device lacks a feature",
        [CUBLAS_STATUS_EXECUTION_FAILED] = "the launch failed",
        [CUBLAS_STATUS_INTERNAL_ERROR] = "an internal operation failed",
        [CUBLAS_STATUS_NOT_SUPPORTED] = "the operation is not supported",
    };
    return status < sizeof texts / sizeof *texts && texts[status] ? texts[status] : "unknown status";
}

/* It allocates, and cublasDestroy waits for the device, so neither can be captured. */
cublasStatus_t cublasCreate(cublasHandle_t *handle)
{
    ENTER(__func__, emulator_card.count > 0 && !emu_outside_capture());
    *handle = emu_handle_new(sizeof **handle);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle)
{
    bool planted = emu_count_call(__func__);
    REQUIRE(handle, NOT_INITIALIZED);
    emu_handle_free(handle);
    REQUIRE(!emu_host_wait(EMU_ALL_TASKS) && !planted, INTERNAL_ERROR);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream)
{
    ENTER(__func__, handle);
    handle->stream = stream;
    handle->workspace = NULL;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void *workspace, size_t size)
{
    ENTER(__func__, handle);
    REQUIRE((uintptr_t)workspace % WORKSPACE_ALIGNMENT == 0, INVALID_VALUE);
    if (size && emu_place_of(workspace, size) != EMU_DEVICE)
        emu_fault("cuBLAS's workspace does not lie within an allocation of device memory");
    handle->workspace = size ? workspace : NULL;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode)
{
    ENTER(__func__, handle);
    mode &= ~CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
    REQUIRE(mode == CUBLAS_DEFAULT_MATH || mode == CUBLAS_PEDANTIC_MATH || mode == CUBLAS_TF32_TENSOR_OP_MATH,
            INVALID_VALUE);
    handle->tf32 = mode == CUBLAS_TF32_TENSOR_OP_MATH;
    return CUBLAS_STATUS_SUCCESS;
}

static size_t element_size(const struct emu_matrix *matrix)
{
    return matrix->type == CUDA_R_16BF ? 2 : 4;
}

/* `rows` and `columns` are those after its op. */
static bool is_valid(const struct emu_matrix *matrix, int rows, int columns)
{
    return rows >= 0 && columns >= 0 && matrix->op <= CUBLAS_OP_C && matrix->leading >= 1 &&
           matrix->leading >= (matrix->op == CUBLAS_OP_N ? rows : columns) &&
           (uintptr_t)matrix->data % element_size(matrix) == 0;
}

static void check_bounds(const char *name, const struct emu_matrix *matrix, int rows, int columns, int batches)
{
    bool plain = matrix->op == CUBLAS_OP_N;
    size_t count = (size_t)((plain ? columns : rows) - 1) * matrix->leading + (plain ? rows : columns);
    long long reach = (batches - 1) * matrix->stride, size = element_size(matrix);
    const char *lowest = (const char *)matrix->data + (reach < 0 ? reach * size : 0);
    if (emu_place_of(lowest, (count + llabs(reach)) * size) != EMU_DEVICE)
        emu_fault("matrix %s (%d by %d, leading dimension %d, %d at a stride of %lld) does not lie within an "
                  "allocation of device memory",
                  name, rows, columns, matrix->leading, batches, matrix->stride);
}

static void check_memory(const struct emu_product *p)
{
    if (p->k) {
        check_bounds("A", &p->a, p->m, p->k, p->batches);
        check_bounds("B", &p->b, p->k, p->n, p->batches);
    }
    check_bounds("C", &p->c, p->m, p->n, p->batches);
    if (p->c.data == p->a.data || p->c.data == p->b.data || (p->batches > 1 && llabs(p->c.stride) < p->m))
        emu_fault("matrix C overlaps another matrix of its product");
}

static cublasStatus_t multiply(const char *function, cublasHandle_t handle, struct emu_product p, const float *alpha,
                               const float *beta, cublasComputeType_t compute, cublasGemmAlgo_t algorithm)
{
    bool fast = compute == CUBLAS_COMPUTE_32F_FAST_TF32, pedantic = compute == CUBLAS_COMPUTE_32F_PEDANTIC;
    ENTER(function, handle);
    REQUIRE(is_valid(&p.a, p.m, p.k) && is_valid(&p.b, p.k, p.n) && is_valid(&p.c, p.m, p.n), INVALID_VALUE);
    REQUIRE(p.batches >= 0 && alpha && beta, INVALID_VALUE);
    REQUIRE(algorithm == CUBLAS_GEMM_DEFAULT && (fast || pedantic || compute == CUBLAS_COMPUTE_32F), NOT_SUPPORTED);
    REQUIRE(p.a.type == CUDA_R_32F || (p.a.type == CUDA_R_16BF && !fast), NOT_SUPPORTED);
    REQUIRE(p.b.type == p.a.type && p.c.type == CUDA_R_32F, NOT_SUPPORTED);
    if (!p.m || !p.n || !p.batches)
        return CUBLAS_STATUS_SUCCESS;

    p.alpha = *alpha;
    p.beta = *beta;
    p.k = p.alpha == 0 ? 0 : p.k;
    p.tf32 = emulator_card.major >= 8 && (fast || (handle->tf32 && !pedantic));
    check_memory(&p);
    struct emu_work work = emu_work_new(emu_multiply, &p, sizeof p, NULL, 0);
    work.workspace = handle->workspace;
    emulator_counters.products++;
    emulator_counters.products_with_workspace += handle->workspace != NULL;
    REQUIRE(!emu_submit(handle->stream, work), EXECUTION_FAILED);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n, int k,
                            const void *alpha, const void *a, cudaDataType type_a, int lda, const void *b,
                            cudaDataType type_b, int ldb, const void *beta, void *c, cudaDataType type_c, int ldc,
                            cublasComputeType_t compute, cublasGemmAlgo_t algorithm)
{
    struct emu_product product = {
        .a = { a, type_a, op_a, lda, 0 },
        .b = { b, type_b, op_b, ldb, 0 },
        .c = { c, type_c, CUBLAS_OP_N, ldc, 0 },
        .m = m,
        .n = n,
        .k = k,
        .batches = 1,
    };
    return multiply(__func__, handle, product, alpha, beta, compute, algorithm);
}

cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m,
                                          int n, int k, const void *alpha, const void *a, cudaDataType type_a, int lda,
                                          long long stride_a, const void *b, cudaDataType type_b, int ldb,
                                          long long stride_b, const void *beta, void *c, cudaDataType type_c, int ldc,
                                          long long stride_c, int batches, cublasComputeType_t compute,
                                          cublasGemmAlgo_t algorithm)
{
    struct emu_product product = {
        .a = { a, type_a, op_a, lda, stride_a },
        .b = { b, type_b, op_b, ldb, stride_b },
        .c = { c, type_c, CUBLAS_OP_N, ldc, stride_c },
        .m = m,
        .n = n,
        .k = k,
        .batches = batches,
    };
    return multiply(__func__, handle, product, alpha, beta, compute, algorithm);
}
