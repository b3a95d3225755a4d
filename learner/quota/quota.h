/* What this process may use of the machine, which in a container is less than the machine has. */
#pragma once

#include "base/base.h"

/* Where control groups are mounted, and the list of those that hold this process. */
struct cgroups {
    const char *mount, *membership;
};

#define QUOTA_CGROUPS ((struct cgroups){ "/sys/fs/cgroup", "/proc/self/cgroup" })

/* The least of the CPU affinity, the CPU quota rounded up, and $OMP_NUM_THREADS. At least 1. */
int quota_cpus(struct cgroups cgroups);
/* The least of the physical memory and the memory limit, in bytes. */
int64_t quota_memory(struct cgroups cgroups);
