/* Walks the queue as a decision pass does, and looks at how things stand when each job's turn comes. */
#include "policy/explain.h"

#include "policy/quota.h"
#include "policy/suggest.h"
#include "policy/words.h"
#include "quantity/quantity.h"

const char *const blocker_kind_names[BLOCKER_KIND_COUNT] = {
    [BLOCKER_BACK_OFF] = "back_off",
    [BLOCKER_QUOTA] = "quota",
    [BLOCKER_CPUS] = "cpus",
    [BLOCKER_MEMORY] = "memory",
    [BLOCKER_GPUS] = "gpus",
    [BLOCKER_FRAGMENTATION] = "fragmentation",
    [BLOCKER_EARLIER_JOBS] = "earlier_jobs",
    [BLOCKER_STOPPING_JOBS] = "stopping_jobs",
    [BLOCKER_DRAINING] = "draining",
    [BLOCKER_TOO_LARGE] = "too_large",
    [BLOCKER_OTHER_WORKLOADS] = "other_workloads",
    [BLOCKER_CLUSTER] = "cluster",
    [BLOCKER_DEPLOYMENTS] = "deployments",
};

struct inquiry {
    struct pass *pass;
    const struct entry *entry;
    struct explanation *explanation;
};

static void add(const struct inquiry *inquiry, enum blocker_kind kind, const char *message)
{
    struct explanation *explanation = inquiry->explanation;
    *ARENA_PUSH(inquiry->pass->arena, explanation->blockers, explanation->n_blockers) =
        (struct blocker){ kind, message };
}

static void check_back_off(const struct inquiry *inquiry)
{
    struct arena *arena = inquiry->pass->arena;
    int64_t left_ms = inquiry->entry->job->not_before_ms - inquiry->pass->now_ms;
    if (left_ms > 0)
        add(inquiry, BLOCKER_BACK_OFF,
            arena_printf(arena, "its last attempt failed, and the next may start in %s",
                         quantity_duration_text(arena, (left_ms + 999) / 1000)));
}

static void check_quota(const struct inquiry *inquiry)
{
    struct arena *arena = inquiry->pass->arena;
    const struct account *account = inquiry->entry->account;
    const struct resources needs = inquiry->entry->shape->total;
    if (!quota_admits(account, needs)) {
        add(inquiry, BLOCKER_QUOTA, policy_quota_refusal(arena, &account->quota, needs));
        return;
    }
    for (enum quota_kind kind = 0; (kind = quota_next_lack(account, needs, kind)) < QUOTA_KIND_COUNT; kind++)
        add(inquiry, BLOCKER_QUOTA, quota_describe_lack(arena, account, needs, kind));
}

static const char *describe(const struct inquiry *inquiry, enum blocker_kind kind, struct resources size)
{
    struct arena *arena = inquiry->pass->arena;
    if (kind == BLOCKER_GPUS)
        return words_cards(arena, size.gpus, inquiry->entry->job->gpu_type);
    return kind == BLOCKER_CPUS ? words_cpus(arena, size.millicpus) : words_memory(arena, size.memory_bytes);
}

/* Gives whether this resource alone is too scarce. */
static bool check_resource(const struct inquiry *inquiry, enum blocker_kind kind)
{
    struct pass *pass = inquiry->pass;
    const struct waiting_job *job = inquiry->entry->job;
    const struct shape *shape = fit_shape_of_only(
        pass, job, (struct resources){ kind == BLOCKER_CPUS, kind == BLOCKER_MEMORY, kind == BLOCKER_GPUS });
    if (fit_in(pass, shape, pass->free, NULL))
        return false;
    struct resources most = { 0 };
    for (size_t n = 0; n < pass->n_nodes; n++) {
        const struct resources free = room_supply(pass->free[n], shape->suits[n]);
        most = (struct resources){ MAX(most.millicpus, free.millicpus), MAX(most.memory_bytes, free.memory_bytes),
                                   MAX(most.gpus, free.gpus) };
    }
    const char *for_whom = job->n_learners > 1 ? arena_printf(pass->arena, " for %zu learners", job->n_learners) : "";
    add(inquiry, kind,
        arena_printf(pass->arena, "it needs %s%s, and %s %s free", describe(inquiry, kind, shape->total), for_whom,
                     pass->n_nodes > 1 ? "no node has more than" : "the machine has", describe(inquiry, kind, most)));
    return true;
}

static void check_free_room(const struct inquiry *inquiry)
{
    bool scarce = false;
    for (enum blocker_kind kind = BLOCKER_CPUS; kind <= BLOCKER_GPUS; kind++)
        scarce |= check_resource(inquiry, kind);
    if (!scarce)
        add(inquiry, BLOCKER_FRAGMENTATION, "enough of each resource is free, but not together on the same nodes");
}

static void check_room(const struct inquiry *inquiry)
{
    struct pass *pass = inquiry->pass;
    const struct entry *entry = inquiry->entry;
    const struct shape *shape = entry->shape;
    if (shape->reach == REACH_NONE || shape->reach == REACH_LACKS_CARDS) {
        add(inquiry, shape->reach == REACH_NONE ? BLOCKER_TOO_LARGE : BLOCKER_GPUS, words_out_of_reach(pass, entry));
        return;
    }
    if (fit_find(pass, shape, fit_view_now(pass, entry->job), NULL))
        return;
    bool is_free = fit_in(pass, shape, pass->free, NULL), in_reach = shape->reach == REACH_OPEN_NODES;
    if (in_reach && !is_free)
        check_free_room(inquiry);
    if (in_reach && decide_is_shut_out(pass, shape))
        add(inquiry, BLOCKER_DEPLOYMENTS, WORDS_SHUT_OUT);
    if (in_reach && pass->n_waiting > 0)
        add(inquiry, BLOCKER_EARLIER_JOBS,
            arena_printf(pass->arena, "%s %s, and it may take no room that would delay %s",
                         words_count(pass->arena, (int64_t)pass->n_waiting, "earlier job"),
                         pass->n_waiting == 1 ? "waits" : "wait",
                         pass->n_waiting == 1 ? "that one" : "the first of them"));
    const char *closed = words_closed_nodes(pass, shape), *crowded = words_other_workloads(pass, entry);
    if (crowded && !in_reach)
        add(inquiry, BLOCKER_OTHER_WORKLOADS, crowded);
    if (closed)
        add(inquiry, BLOCKER_DRAINING, closed);
}

static void explain_turn(const struct inquiry *inquiry, int *searches)
{
    struct pass *pass = inquiry->pass;
    const struct entry *entry = inquiry->entry;
    struct explanation *explanation = inquiry->explanation;
    if (pass->snapshot->trouble) {
        add(inquiry, BLOCKER_CLUSTER, pass->snapshot->trouble);
    } else if (!decide_would_start(pass, entry->job)) {
        check_back_off(inquiry);
        check_quota(inquiry);
        check_room(inquiry);
        explanation->suggestion = suggest_change(pass, entry, searches);
    }
    bool has_room = decide_turn(pass, entry);
    const struct decision *decision = &pass->decisions.items[entry->job - pass->snapshot->waiting];
    explanation->place = decision->place;
    explanation->start_by_ms = decision->start_by_ms;
    if (has_room && decision->verdict != DECIDE_START) {
        add(inquiry, BLOCKER_STOPPING_JOBS, "its room is being freed, and it starts when the jobs there have stopped");
        explanation->suggestion = (struct suggestion){ 0 };
    }
}

struct explanation *policy_explain(const struct snapshot *snapshot, const size_t *jobs, size_t count,
                                   struct arena *arena)
{
    struct explanation *explanations = ARENA_NEW(arena, struct explanation, count);
    struct explanation **wanted = ARENA_NEW(arena, struct explanation *, snapshot->n_waiting);
    for (size_t i = 0; i < count; i++)
        wanted[jobs[i]] = &explanations[i];
    struct pass *pass = pass_begin(snapshot, arena);
    order_queue(pass);
    int searches = EXPLAIN_PRIORITY_SEARCHES_MAX;
    for (size_t i = 0; i < snapshot->n_waiting && count > 0; i++) {
        const struct inquiry inquiry = { pass, &pass->queue[i], wanted[pass->decisions.order[i]] };
        if (inquiry.explanation) {
            explain_turn(&inquiry, &searches);
            count--;
        } else {
            decide_turn(pass, inquiry.entry);
        }
    }
    return explanations;
}
