/* What NVIDIA's driver says of itself and its cards. Its library, NVML, is opened at run time, and by a child process:
 * a driver that hangs, crashes or leaks does us no harm, and we hold no card open. */
#pragma once

#include <limits.h>

#include "base/err.h"

enum { NVML_CARDS_MAX = 64, NVML_SECONDS = 45, NVML_TEXT_BYTES = 96, NVML_FAULT_BYTES = 512 };

struct nvml_card {
    char uuid[NVML_TEXT_BYTES], name[NVML_TEXT_BYTES]; /* empty if a fault came first */
    unsigned minor;                                    /* the N of /dev/nvidiaN, which need not be its index */
    int64_t memory_bytes;
    char fault[NVML_FAULT_BYTES]; /* why a program cannot have the whole of it; or empty */
};

struct nvml_report {
    char version[NVML_TEXT_BYTES];
    char nvml_path[PATH_MAX], cuda_path[PATH_MAX]; /* as the loader finds them; libcuda's is empty if it does not */
    unsigned n_cards;
    struct nvml_card cards[NVML_CARDS_MAX]; /* by index, as nvidia-smi numbers them */
};

/* ERR_NOT_FOUND if this machine has no driver. Any other error says how the one that it has is broken. */
MUST_USE struct err *nvml_ask(struct nvml_report *report);
