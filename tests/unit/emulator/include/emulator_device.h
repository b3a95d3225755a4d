/* What the kernel language of cuda_runtime.h is made from. Only that header calls these. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "cuda_runtime_api.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { warpSize = 32 };

/* Marks the symbol of each __shared__ variable. */
#define EMULATOR_SHARED_TAG "cuda_shared"

extern uint3 threadIdx, blockIdx;
extern dim3 blockDim, gridDim;

/* Where threads wait for each other. */
struct emulator_site {
    const char *file;
    int line;
};

struct emulator_kernel {
    const void *address;
    void (*thread)(const void *call); /* calls it with the arguments in `call` */
};

/* Queues a grid, with a copy of the `size` bytes at `call`. */
cudaError_t emulator_launch(const cudaLaunchConfig_t *config, struct emulator_kernel kernel, const void *call,
                            size_t size);

/* Waits for the block, and gives how many of its threads voted true. */
int emulator_barrier(bool vote, struct emulator_site site);
/* These wait for the warp. */
uint64_t emulator_shuffle(unsigned mask, uint64_t value, unsigned from_lane, struct emulator_site site);
unsigned emulator_ballot(unsigned mask, bool vote, struct emulator_site site);
void emulator_mma(float *c, const uint32_t *a, const uint32_t *b, struct emulator_site site);

unsigned emulator_lane(void);

#ifdef __cplusplus
}
#endif
