#include "rig.h"

#include "kube_executor/verdict.h"

#define WAITING(reason, message) "{'waiting': {'reason': '" reason "', 'message': '" message "'}}"
#define ENDED(code, reason, message) \
    "{'terminated': {'exitCode': " #code ", 'reason': '" reason "', 'message': '" message "'}}"
#define RUNNING "{'running': {}}"
#define CREATING WAITING("ContainerCreating", "")
#define STATES(runner, learner) \
    "'containerStatuses': [{'name': 'learner', 'state': " learner "}, {'name': 'runner', 'state': " runner "}]"
#define UNPLACED(message) \
    "'conditions': [{'type': 'PodScheduled', 'reason': 'Unschedulable', 'message': '" message "'}]"
#define FAILED(reason, message) "'phase': 'Failed', 'reason': '" reason "', 'message': '" message "'"
#define DELETING ", 'deletionTimestamp': '2001-01-01T00:00:00Z'"

/* Such as "alive fail/mishap: REASON", or "alive, 5 s" for a verdict that is yet to come. */
static const char *judged(struct arena *arena, const char *metadata, const char *node, const char *status,
                          struct circumstances now)
{
    AUTO_BUF digest = { 0 };
    verdict_digest(
        NULL,
        parsed(
            "{'metadata': {'labels': {'ffdl/attempt': '7', 'ffdl/learner': '2'}%s}, 'status': {%s}, 'spec': "
            "{'nodeName': '%s', 'containers': [{'name': 'runner', 'image': 'r'}, {'name': 'learner', 'image': 'l'}]}}",
            metadata, status, node),
        &digest);
    const struct verdict verdict = verdict_on_pod(arena, given_site(arena, "").kube, (void *)digest.data, now);
    const struct job_change *end = &verdict.instance.end;
    const char *life = verdict.instance.alive ? "alive" : "dead";
    cr_assert(job_same_learner(verdict.instance.learner, (struct learner_id){ 7, 2 }));
    if (!end->event)
        return arena_printf(arena, "%s, %g s", life, verdict.seconds);
    return arena_printf(arena, "%s %s/%s%s: %s", life, job_event_name(end->event), ending_name(end->ending),
                        verdict.blames_node ? "/node" : "", end->reason);
}

Test(kube_verdict, each_state_of_a_pod_has_its_verdict_after_its_time)
{
    static const struct {
        const char *node, *status;
        int seconds;
        const char *verdict;
    } cases[] = {
        { "", "", 60, "alive stop/none: the cluster did not place its pod" },
        { "", UNPLACED("0/2 nodes are available: 1 Insufficient cpu. preemption: no"), 5,
          "alive stop/none: the cluster did not place its pod: 0/2 nodes are available: 1 Insufficient cpu" },
        { "", UNPLACED("pod has unbound immediate PersistentVolumeClaims."), 60,
          "alive stop/none: the cluster did not place its pod: pod has unbound immediate PersistentVolumeClaims" },
        { "", UNPLACED("volume node affinity conflict"), 5,
          "alive stop/none/node: the cluster did not place its pod: volume node affinity conflict" },
        { "n", "", 60, "alive stop/none/node: the node n did not take up its pod" },
        { "n", FAILED("OutOfcpu", "Pod was rejected: no cpu"), 0,
          "dead stop/none/node: the node n refused its pod: Pod was rejected: no cpu" },
        { "n", STATES(CREATING, CREATING), 1800,
          "alive fail/mishap: its pod did not start in time on the node n, whose events say why" },
        { "n", STATES(WAITING("CreateContainerConfigError", "no secret"), CREATING), 60,
          "alive stop/none: its pod cannot be set up: no secret" },
        { "n", STATES(WAITING("ErrImagePull", "denied"), WAITING("ErrImagePull", "denied")), 0,
          "alive stop/none/node: the platform's own image r cannot be run: denied" },
        { "n", STATES(RUNNING, WAITING("ErrImagePull", "i/o timeout")), 0,
          "alive fail/mishap: the image l cannot be pulled: i/o timeout" },
        { "n", STATES(RUNNING, WAITING("ImagePullBackOff", "l: not found")), 0,
          "alive fail/failure: the image l cannot be pulled: l: not found" },
        { "n", STATES(RUNNING, WAITING("ErrImageNeverPull", "")), 0,
          "alive fail/failure: the image l cannot be pulled: it is not on the node, and is not to be pulled" },
        { "n", STATES(RUNNING, ENDED(128, "StartError", "exec: `bash`: executable file not found in $PATH")), 0,
          "alive fail/failure: the image l has no bash on its PATH; use one that has" },
        { "n", STATES(RUNNING, ENDED(255, "Error", "x\\nexec format error\\n")), 5,
          "alive fail/mishap: the image l exited with 255 before the command began: exec format error" },
        { "n",
          STATES(RUNNING,
                 WAITING("CreateContainerConfigError", "failed to prepare subPath for volumeMount `volume-0`")),
          0,
          "alive fail/failure: a folder of its mount_volume is missing, cannot be made, or is a link out of the "
          "volume; "
          "check its `path` and containers" },
        { "n", STATES(ENDED(137, "Error", ""), RUNNING), 0, "dead lose/lost: the runner in its pod exited with 137" },
        { "n", STATES(ENDED(137, "OOMKilled", ""), RUNNING), 0,
          "dead lose/mishap: the runner in its pod needs more than the operator's `kubernetes.runner.memory`" },
        { "n", FAILED("Evicted", "The node was low on resource: memory. "), 0,
          "dead lose/lost: the node n evicted its pod: The node was low on resource: memory" },
        { "n", FAILED("Evicted", "Pod ephemeral local storage usage exceeds the total limit"), 0,
          "dead lose/over_disk: the node n evicted its pod: Pod ephemeral local storage usage exceeds the total "
          "limit" },
    };
    AUTO(arena) arena = arena_new();
    for (size_t i = 0; i < COUNT(cases); i++) {
        const double seconds = cases[i].seconds;
        CHECK_TEXT(judged(arena, "", cases[i].node, cases[i].status, (struct circumstances){ .seconds = seconds }),
                   cases[i].verdict);
        if (seconds > 0)
            CHECK_TEXT(
                judged(arena, "", cases[i].node, cases[i].status, (struct circumstances){ .seconds = seconds - 1 }),
                "alive, 1 s");
    }
}

Test(kube_verdict, a_runner_that_lives_is_left_to_tell_its_own_story)
{
    AUTO(arena) arena = arena_new();
    const struct circumstances late = { .seconds = 1e6 };
    CHECK_TEXT(judged(arena, "", "n", STATES(RUNNING, RUNNING), late), "alive, inf s");
    CHECK_TEXT(judged(arena, "", "n", STATES(RUNNING, ENDED(0, "Completed", "")), late), "alive, inf s");
    CHECK_TEXT(judged(arena, DELETING, "n", STATES(RUNNING, ENDED(143, "Error", "")), late), "alive, inf s");
}

Test(kube_verdict, a_pod_that_goes_without_a_word_is_lost_with_the_cause_and_the_learners_name)
{
    AUTO(arena) arena = arena_new();
    const char *named = ", 'annotations': {'ffdl/member': 'ps 0', 'ffdl/memory': '64MB'}",
               *well = STATES(RUNNING, RUNNING);
    CHECK_TEXT(judged(arena, named, "n", well, (struct circumstances){ .gone = true }),
               "dead lose/lost: the pod of ps 0 was deleted");
    CHECK_TEXT(judged(arena, DELETING, "n",
                      "'conditions': [{'reason': 'PreemptionByScheduler'}], " STATES(ENDED(137, "Error", ""), RUNNING),
                      (struct circumstances){ 0 }),
               "dead lose/lost: its pod was preempted by another workload of the cluster");
    CHECK_TEXT(judged(arena, "", "n", well, (struct circumstances){ .node_seconds = 50 }), "alive, 10 s");
    CHECK_TEXT(judged(arena, DELETING, "n", well, (struct circumstances){ .node_seconds = 60 }),
               "dead lose/lost: its pod was lost with the node n");
    CHECK_TEXT(judged(arena, "", "n", well, (struct circumstances){ .node_gone = true }),
               "dead lose/lost: its pod was lost with the node n");
    CHECK_TEXT(judged(arena, named, "n", STATES(RUNNING, ENDED(137, "OOMKilled", "")), (struct circumstances){ 0 }),
               "alive fail/out_of_memory: ps 0 ran out of memory at its limit of 64MB; raise `memory` in the manifest");
}

Test(kube_verdict, a_refusal_fails_the_job_only_if_waiting_would_not_help)
{
    static const struct {
        enum err_kind kind, verdict;
        const char *message;
    } cases[] = {
        { ERR_FORBIDDEN, ERR_BUSY, "exceeded quota: team, requested: pods=1" },
        { ERR_FORBIDDEN, ERR_BUSY, "User \"x\" cannot create resource \"pods\"" },
        { ERR_FORBIDDEN, ERR_BUSY, "no PriorityClass with name low was found" },
        { ERR_NOT_FOUND, ERR_BUSY, "namespaces \"ml\" not found" },
        { ERR_UNAVAILABLE, ERR_BUSY, "failed calling webhook" },
        { ERR_UNAUTHORIZED, ERR_BUSY, "does not accept our credentials" },
        { ERR_FORBIDDEN, ERR_INVALID, "maximum cpu usage per Container is 1" },
        { ERR_INVALID, ERR_INVALID, "admission webhook denied the request" },
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        CHECK_ERR(verdict_on_refusal(err_new(cases[i].kind, "%s", cases[i].message), "pod"), cases[i].verdict,
                  cases[i].message);
}
