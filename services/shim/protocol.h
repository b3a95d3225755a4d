/* What a runner and the shim in its container say to each other, over a SOCK_SEQPACKET socket.
 *
 *   shim    in a pod alone: a byte, with the descriptors of enum shim_view
 *   runner  the order: a folder, a bash script and any number of variables, each ended by a NUL; and with them the
 *           descriptor that takes the command's output
 *   runner  any number of ints, each a signal for every process in the container
 *   shim    a struct shim_report, and then it exits
 *
 * The shim also exits as soon as the runner hangs up or dies. Either way the kernel kills all else in the container. */
#pragma once

/* The work folder, and what of it the container sees. */
#define WORK_ROOT "root" /* holds job/ and mnt/, which are /job and /mnt */
#define WORK_TMP "tmp"
#define WORK_HOME "home"
#define WORK_CONTROL "control"           /* is SHIM_CONTROL */
#define WORK_RUNTIME_LOCK "runtime.lock" /* unseen; held by the runner's child, which runs the container */
#define SHIM_CONTROL "/run/ffdl"
#define SHIM_SOCKET "shim.sock" /* in that */

/* Two of the order's variables that the shim reads too. */
#define SHIM_MPI_HOSTS "FFDL_MPI_HOSTS" /* HOST:SLOTS,... from learner 1 on; the script is then for MPI's ranks */
#define SHIM_CLUSTER_KEY "FFDL_CLUSTER_KEY"

/* A variable of the order is NAME=value, unless it starts with one of these. */
enum { SHIM_UNLESS_SET = '?' /* NAME=value */, SHIM_REMOVE = '-' /* the start of any number of names */ };

/* What is done to an image's variables: by the launcher, or in a pod by the order. FfDL removes these, so that a
 * learner is not told of the services around it. */
#define SHIM_REMOVED_PREFIXES \
    "DLAAS", "KUBERNETES", "ETCD", "MONGO", "GRAFANA", "ALERTMANAGER", "PUSHGATEWAY", "HOSTNAME"
#define SHIM_DEFAULTS "LANG=C.UTF-8", "PYTHONUNBUFFERED=1"
/* One more default. Libraries count the machine's cores, and their threads would fight over the job's share. */
#define SHIM_THREADS "OMP_NUM_THREADS"

static inline long shim_threads(long millicpus)
{
    return (millicpus + 999) / 1000;
}

enum { SHIM_ORDER_MAX = 128 << 10 };

/* What a runner in another container cannot open for itself: the shim's pidfd, /proc, /sys/fs/cgroup and /. */
enum shim_view { SHIM_VIEW_SELF, SHIM_VIEW_PROC, SHIM_VIEW_CGROUPS, SHIM_VIEW_ROOT, SHIM_VIEW_COUNT };

struct shim_report {
    int exit_code; /* 128 plus the signal, if one killed it */
    int oom_kills; /* processes that the kernel killed at the container's memory limit */
    int abandoned; /* whether processes outlasted the command, and so die with the container */
    /* Of all the processes that have ended. */
    long cpu_microseconds, largest_kib;
};
