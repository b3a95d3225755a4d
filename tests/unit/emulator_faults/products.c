#include <cublas_v2.h>

#include "rig.h"

enum { M = 5, N = 3, K = 6, BATCHES = 2, ROOM = 64 };

static const float one = 1, zero = 0;
static cublasHandle_t blas;
static float *a, *b, *c;

static void set_up(void)
{
    CHECK_CUDA(cublasCreate(&blas));
    a = rig_ramp(BATCHES * ROOM);
    b = rig_ramp(ROOM);
    c = rig_device(BATCHES * M * N);
}

TestSuite(products, .init = set_up);

static cublasStatus_t multiply(cublasOperation_t op_a, int lda, cublasOperation_t op_b, int ldb)
{
    return cublasGemmStridedBatchedEx(blas, op_a, op_b, M, N, K, &one, a, CUDA_R_32F, lda, ROOM, b, CUDA_R_32F, ldb, 0,
                                      &zero, c, CUDA_R_32F, M, M * N, BATCHES, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
}

/* Whether C is the product of dense matrices with these ops. Each element of A and B is its own index. */
static bool is_right(cublasOperation_t op_a, cublasOperation_t op_b)
{
    const float *results = rig_read(c, BATCHES * M * N);
    for (int i = 0; i < BATCHES * M * N; i++) {
        int row = i % M, column = i / M % N, batch = i / M / N, sum = 0;
        for (int k = 0; k < K; k++)
            sum += (batch * ROOM + (op_a ? row * K + k : k * M + row)) * (op_b ? k * N + column : column * K + k);
        if (results[i] != sum)
            return false;
    }
    return true;
}

Test(products, are_right_for_each_pair_of_ops_and_do_not_read_c_when_beta_is_zero)
{
    for (cublasOperation_t op_a = CUBLAS_OP_N; op_a <= CUBLAS_OP_T; op_a++)
        for (cublasOperation_t op_b = CUBLAS_OP_N; op_b <= CUBLAS_OP_T; op_b++) {
            CHECK_CUDA(multiply(op_a, op_a ? K : M, op_b, op_b ? N : K));
            cr_assert(is_right(op_a, op_b));
        }
}

Test(products, a_wrong_leading_dimension_is_caught)
{
    CHECK_STATUS(multiply(CUBLAS_OP_N, M - 1, CUBLAS_OP_N, K), CUBLAS_STATUS_INVALID_VALUE);
    CHECK_STATUS(multiply(CUBLAS_OP_T, M, CUBLAS_OP_N, K), CUBLAS_STATUS_INVALID_VALUE);
    CHECK_CAUGHT(multiply(CUBLAS_OP_N, M, CUBLAS_OP_N, ROOM / 2), "matrix B (6 by 3, leading dimension 32");
    CHECK_CUDA(multiply(CUBLAS_OP_N, K, CUBLAS_OP_N, K));
    cr_assert_not(is_right(CUBLAS_OP_N, CUBLAS_OP_N));
}

/* c = 2 x x + 3 c, for matrices of one element. */
static cublasStatus_t square(const void *x, cudaDataType type, cublasComputeType_t compute)
{
    return cublasGemmEx(blas, CUBLAS_OP_N, CUBLAS_OP_N, 1, 1, 1, &(float){ 2 }, x, type, 1, x, type, 1, &(float){ 3 },
                        c, CUDA_R_32F, 1, compute, CUBLAS_GEMM_DEFAULT);
}

static float squared(const void *x, cudaDataType type, cublasComputeType_t compute)
{
    c = rig_upload(&one, 1);
    CHECK_CUDA(square(x, type, compute));
    return (*rig_read(c, 1) - 3) / 2;
}

Test(products, inputs_are_rounded_as_their_type_and_the_mode_say)
{
    const float *x = rig_upload(&(float){ 1024.75f }, 1), exact = 1024.75f * 1024.75f;
    const char *top_half = (const char *)x + 2;
    cr_assert_eq(squared(x, CUDA_R_32F, CUBLAS_COMPUTE_32F), exact);
    cr_assert_eq(squared(x, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32), 1025 * 1025);
    cr_assert_eq(squared(top_half, CUDA_R_16BF, CUBLAS_COMPUTE_32F), 1024 * 1024);
    CHECK_STATUS(square(top_half, CUDA_R_16BF, CUBLAS_COMPUTE_32F_FAST_TF32), CUBLAS_STATUS_NOT_SUPPORTED);
    CHECK_CUDA(cublasSetMathMode(blas, CUBLAS_TF32_TENSOR_OP_MATH));
    cr_assert_eq(squared(x, CUDA_R_32F, CUBLAS_COMPUTE_32F), 1025 * 1025);
    cr_assert_eq(squared(x, CUDA_R_32F, CUBLAS_COMPUTE_32F_PEDANTIC), exact);
}

static void multiply_in(cudaStream_t stream, float *workspace)
{
    cublasSetStream(blas, stream);
    if (workspace)
        cublasSetWorkspace(blas, workspace, 256);
    multiply(CUBLAS_OP_N, M, CUBLAS_OP_N, K);
}

Test(products, that_may_run_at_once_must_not_share_a_workspace)
{
    cudaStream_t first = rig_stream(), second = rig_stream();
    cudaEvent_t event = rig_event();
    float *workspace = rig_device(64);
    multiply_in(first, workspace);
    CHECK_CAUGHT(multiply_in(second, workspace), "share the workspace");
    CHECK_CUDA(cudaEventRecord(event, first));
    CHECK_CUDA(cudaStreamWaitEvent(second, event, 0));
    multiply_in(second, workspace);
    multiply_in(second, NULL);
    cr_assert(emulator_counters.products == 3 && emulator_counters.products_with_workspace == 2);
    cr_assert(is_right(CUBLAS_OP_N, CUBLAS_OP_N));
}
