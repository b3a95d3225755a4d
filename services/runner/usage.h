/* What a container uses, read from outside, and so in none of its time: from its cgroup if it has one, and else
 * through its own /proc. */
#pragma once

#include "base/base.h"

/* Running totals. One may dip, as when a process ends and nobody waits for it. */
struct usage {
    double cpu_seconds;
    int64_t network_bytes; /* sent and received, but not on its loopback */
};

struct meter;

/* Takes over the container's /proc and /sys/fs/cgroup, which must have been opened before it ran anything: only then
 * can they be trusted. */
struct meter *meter_new(int proc, int cgroups);
/* Opens them, by way of the socket of its first process, which must be in our sight. */
struct meter *meter_attach(int shim);
void meter_free(struct meter *meter);
DEFINE_AUTO(meter)

/* The rest are for any thread. What cannot be read counts as nothing. */
bool meter_has_cgroup(const struct meter *meter);
struct usage meter_read(const struct meter *meter);
/* What the kernel cannot take back, and so not its cache of files. With no cgroup, pages that processes share since a
 * fork count for each. */
int64_t meter_memory_bytes(const struct meter *meter);
/* What is taken, on the disk that holds `folder`, by files that it has open but that have no name. */
int64_t meter_unnamed_bytes(const struct meter *meter, int folder);
/* Whether a process of it was killed for want of memory: for when the shim has died, and so cannot say. */
bool meter_saw_oom_kill(const struct meter *meter);
