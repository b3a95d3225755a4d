/* What this process may use of the machine: what is there, less what its cgroups, of either version, forbid. */
#pragma once

#include <stdint.h>

int64_t capacity_millicpus(void);
int64_t capacity_memory_bytes(void);
