/* What a Kubernetes pod must give a learner's runner and its shim.
 *
 * CONTAINERS. Two plain ones, in this order, with restartPolicy Never and no init container. The kubelet starts the
 * runner first; that stages the job while the learner's image is pulled, and leaves the shim in the volume `control`,
 * for which the learner's command waits.
 *
 *   runner   the server's image. Command: POD_RUNNER_PROGRAM POD_RUNNER_FLAG. It should have no limit of CPU.
 *   learner  the framework's image. Command: "bash", "-c", POD_LEARNER_SCRIPT. It has the job's CPUs, memory and GPUs
 *            as both requests and limits.
 *
 * Both run as POD_USER, which is also their group and the fsGroup, with a read-only root and no capabilities. They must
 * not share a process namespace: the shim has to be process 1, and the runner's token and keys out of sight. No
 * service-account token, no service links, and the sysctl net.ipv4.ip_unprivileged_port_start at 0.
 *
 * VARIABLES. The runner's are those of job/runner_protocol.h, and the two below. The learner's are HOME=POD_HOME,
 * USER=learner, the framework's `env`, and with no GPU NVIDIA_VISIBLE_DEVICES=void and an empty CUDA_VISIBLE_DEVICES.
 * The rest come from the runner. A cache's folder, and any file of the API's CA, are mounted in the runner alone.
 *
 * NAMES. The pod's hostname is job_host_name. With several learners its subdomain is job_host_prefix, which is also a
 * headless Service with publishNotReadyAddresses, and PREFIX.NAMESPACE.svc.DOMAIN is among its DNS searches, so that a
 * bare host name resolves too. They must reach each other on every port. The runner waits until all that holds.
 *
 * STOPPING. SIGTERM to the runner, and so a graceful deletion of the pod, has it stop the command, store the results
 * and report; the shim ignores its own. The runner keeps to the job's grace period by itself, so the pod's is only a
 * bound: the job's and POD_STORING_SECONDS, or POD_STOP_SECONDS in a deletion that the executor asks for. A stop that
 * the API knows nothing of is reported as the platform's fault. To remove a learner, delete its pod with a second.
 *
 * ENDINGS. A learner lives as long as its container `runner`, whatever has become of the other: the runner reports
 * every end of the command, for want of memory too, and then stays until the attempt is over. It cannot see why the
 * shim does not come, and waits for it for ever. So these are the executor's to tell: an image that cannot be pulled;
 * a container `learner` that fails to start, with the reason StartError or the like, as it does with no bash; a pod
 * that is evicted at once; a lost node; and the imageID of `learner`. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "shim/protocol.h"

#define POD_RUNNER "runner"
#define POD_LEARNER "learner"

#define POD_RUNNER_PROGRAM "ffdl-runner" /* with ffdl-shim beside it */
#define POD_RUNNER_FLAG "--pod"

#define POD_SHIM_NAME "ffdl-shim" /* in SHIM_CONTROL */
#define POD_SHIM_VERB "pod"
#define POD_SHIM SHIM_CONTROL "/" POD_SHIM_NAME
#define POD_LEARNER_SCRIPT \
    "trap 'exit 143' TERM; until [ -x " POD_SHIM " ]; do sleep 0.02; done; exec " POD_SHIM " " POD_SHIM_VERB

#define POD_NAMESPACE "FFDL_POD_NAMESPACE"
#define POD_SHARES_JOB "FFDL_POD_SHARES_JOB" /* "1" if the volume `job` is one for all of the attempt's learners */

#define POD_WORK "/work" /* the runner's work folder */
#define POD_HOME "/home/learner"

/* Few images know our user, and many a program asks for its name. */
#define POD_PASSWD "learner:x:65532:65532::" POD_HOME ":/bin/bash\nnobody:x:65534:65534::/:/bin/false\n"
#define POD_GROUP "learner:x:65532:\nnogroup:x:65534:\n"

enum { POD_USER = 65532, POD_STORING_SECONDS = 600, POD_STOP_SECONDS = 48 * 3600 };

/* The volumes that these name:
 *
 *   work, tmp, home  an emptyDir each
 *   control, shm     an emptyDir in memory each
 *   job              an emptyDir, or the attempt's ReadWriteMany claim
 *   etc              the files `passwd` and `group`, with POD_PASSWD and POD_GROUP: a downwardAPI volume of two
 *                    annotations needs no other object
 *
 * Each of a job's volume_binds is one more, at its `place`; the runner is to see its `volume` at that very path.
 * The runner also has that `place` of `job` mounted on itself. The kubelet then makes the folders on the way, and open
 * to us; else the learner's runtime may be first, and make them root's.
 *
 * A `sub_path` that the kubelet makes is root's alone for a moment. So the runner has each of the learner's mounted
 * too, only that they be made before it starts. */
struct pod_mount {
    const char *container, *volume;
    const char *sub_path; /* or NULL */
    const char *place;
    bool read_only;
};

/* clang-format off */
static const struct pod_mount pod_mounts[] = {
    { POD_RUNNER,  "work",    NULL,             POD_WORK,                  false },
    { POD_RUNNER,  "control", NULL,             POD_WORK "/" WORK_CONTROL, false },
    { POD_RUNNER,  "job",     WORK_ROOT,        POD_WORK "/" WORK_ROOT,    false },
    { POD_RUNNER,  "job",     WORK_ROOT "/job", "/unused/job",             true },
    { POD_RUNNER,  "job",     WORK_ROOT "/mnt", "/unused/mnt",             true },
    { POD_RUNNER,  "tmp",     NULL,             POD_WORK "/" WORK_TMP,     true },
    { POD_RUNNER,  "home",    NULL,             POD_WORK "/" WORK_HOME,    true },
    { POD_LEARNER, "control", NULL,             SHIM_CONTROL,              true },
    { POD_LEARNER, "job",     WORK_ROOT "/job", "/job",                    false },
    { POD_LEARNER, "job",     WORK_ROOT "/mnt", "/mnt",                    false },
    { POD_LEARNER, "tmp",     NULL,             "/tmp",                    false },
    { POD_LEARNER, "tmp",     NULL,             "/var/tmp",                false },
    { POD_LEARNER, "home",    NULL,             POD_HOME,                  false },
    { POD_LEARNER, "shm",     NULL,             "/dev/shm",                false },
    { POD_LEARNER, "etc",     "passwd",         "/etc/passwd",             true },
    { POD_LEARNER, "etc",     "group",          "/etc/group",              true },
};
/* clang-format on */
