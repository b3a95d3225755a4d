#include "scheduler/plan.h"

#include <math.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "db/cluster.h"
#include "db/moves.h"
#include "db/queue.h"
#include "db/schedule.h"
#include "job/packing.h"

enum {
    SEARCH_SPACING = 20, /* looking for missing cards takes at most one part in this many of our time */
    PLAN_SPACING = 4,    /* and so do plans that change nothing, as in a burst of submits to a full cluster */
    FOLD_SECONDS = 1,
    HURRIED_MAX = 16,
    REASONS_PER_USER = 20, /* further back, a reason stays the same, so that a long queue costs no writes */
};
#define PLAN_PAUSE_MAX 0.25 /* seconds */
#define REASON_FAR_BACK "waiting behind earlier jobs"

static bool is_same_node(const struct node *a, const struct node *b)
{
    return resources_compare(a->size, b->size) == 0 && resources_compare(a->taken, b->taken) == 0 &&
           text_equal(a->unfit, b->unfit) && cards_equal(a->cards, b->cards);
}

/* The nodes that the database has wrong or lacks, and the names of those that it should not have. */
struct node_changes {
    struct node *nodes;
    size_t count;
    json_t *gone;
    bool any_new;
};

/* Gives the executor's nodes the database's drains. */
static struct node_changes merge_nodes(struct arena *arena, struct node *actual, size_t count,
                                       const struct node *stored, size_t n_stored)
{
    struct node_changes changes = { .gone = json_object() };
    for (size_t s = 0; s < n_stored; s++)
        json_object_set_new(changes.gone, stored[s].name, json_integer((json_int_t)s));
    for (struct node *node = actual; node < actual + count; node++) {
        const json_t *place = json_object_get(changes.gone, node->name);
        const struct node *twin = place ? &stored[json_integer_value(place)] : NULL;
        json_object_del(changes.gone, node->name);
        node->draining = twin && twin->draining;
        node->evict_ms = twin ? twin->evict_ms : 0;
        changes.any_new |= !twin;
        if (!twin || !is_same_node(node, twin))
            *ARENA_PUSH(arena, changes.nodes, changes.count) = *node;
    }
    return changes;
}

/* While the executor cannot tell, those that were last known will do. */
static struct err *load_nodes(struct scheduler *scheduler, struct arena *arena, struct snapshot *snapshot)
{
    struct node *actual;
    size_t count;
    TRY(db_nodes(scheduler->db, arena, &snapshot->nodes, &snapshot->n_nodes));
    struct err *err = scheduler->executor->ops->nodes(scheduler->executor, arena, &actual, &count);
    if (err)
        return err_ignore(ERR_BUSY, err);
    const struct node_changes changes = merge_nodes(arena, actual, count, snapshot->nodes, snapshot->n_nodes);
    json_auto_t *gone = changes.gone;
    snapshot->nodes = actual;
    snapshot->n_nodes = count;
    if (changes.count > 0 || json_object_size(gone) > 0)
        TRY(db_nodes_change(scheduler->db, changes.nodes, changes.count, gone));
    /* A node that is back may have been drained. */
    return changes.any_new ? db_nodes(scheduler->db, arena, &snapshot->nodes, &snapshot->n_nodes) : NULL;
}

struct err *plan_publish_nodes(struct scheduler *scheduler)
{
    AUTO(arena) scratch = arena_new();
    return load_nodes(scheduler, scratch, &(struct snapshot){ 0 });
}

/* Cards are looked at again before any is given, since one that has failed would be free for job after job to fail
 * on; and now and then while some are missing. */
static bool should_recheck(const struct scheduler *scheduler, const struct snapshot *snapshot,
                           const struct decision *decisions)
{
    bool missing = false;
    for (size_t n = 0; n < snapshot->n_nodes; n++)
        missing = missing || snapshot->nodes[n].lacks_cards;
    for (size_t i = 0; i < snapshot->n_waiting; i++) {
        const struct waiting_job *job = &snapshot->waiting[i];
        if (decisions[i].verdict == DECIDE_START && resources_sum(job->needs, job->n_learners).gpus > 0)
            return true;
        missing = missing || decisions[i].lacks_cards;
    }
    return missing && clock_seconds() >= scheduler->next_search;
}

static struct err *decide(struct scheduler *scheduler, struct arena *arena, struct snapshot *snapshot,
                          struct decisions *decisions)
{
    TRY(load_nodes(scheduler, arena, snapshot));
    *decisions = policy_decide(snapshot, arena);
    if (!scheduler->executor->ops->recheck || !should_recheck(scheduler, snapshot, decisions->items))
        return NULL;
    double began = clock_seconds();
    scheduler->executor->ops->recheck(scheduler->executor);
    scheduler->next_search = began + SEARCH_SPACING * (clock_seconds() - began);
    TRY(load_nodes(scheduler, arena, snapshot));
    *decisions = policy_decide(snapshot, arena);
    return NULL;
}

/* They fitted when they were admitted, and the nodes for them may come back. */
static void spare_the_too_large(struct decisions *decisions, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (decisions->items[i].verdict == DECIDE_NEVER)
            decisions->items[i].verdict = DECIDE_SET_ASIDE;
}

/* Whether an attempt has ended since the bookings were read, so that there is more room than the policy saw. */
static bool is_out_of_date(const struct snapshot *snapshot)
{
    size_t attempts = 0;
    for (size_t b = 0; b < snapshot->n_bookings; b++)
        attempts += snapshot->bookings[b].learner.number == 1;
    return attempts != snapshot->n_running;
}

static struct err *stop(struct db *db, const struct policy_stop *stop)
{
    static const enum stop_cause causes[] = {
        [POLICY_PREEMPT] = STOP_PREEMPTED, [POLICY_EVICT] = STOP_DRAINED, [POLICY_OUT_OF_TIME] = STOP_OUT_OF_TIME
    };
    log_job_info(stop->job->id, "to stop: %s%s%s", stop_cause_name(causes[stop->cause]), stop->for_job ? " for " : "",
                 stop->for_job ? stop->for_job->id : "");
    return db_attempt_stop(db, stop->job->id, stop->job->attempt, causes[stop->cause], NULL);
}

static struct err *start_or_fail(struct db *db, const struct waiting_job *job, const struct decision *decision)
{
    if (decision->verdict == DECIDE_START)
        return db_job_place(db, job->id, decision->placements);
    struct job_change change = { .event = ON_FAIL, .error_code = JOB_ERROR_RESOURCES, .reason = decision->reason };
    return db_job_apply(db, job->id, &change);
}

static bool leaves_queue(const struct decision *decision)
{
    return decision->verdict == DECIDE_START || decision->verdict == DECIDE_NEVER;
}

static struct err *note_outcome(struct err *err, bool *acted)
{
    *acted = *acted || !err;
    return unless_overtaken(err);
}

static struct err *act(struct db *db, const struct snapshot *snapshot, const struct decisions *decisions, bool *acted)
{
    for (const struct policy_stop *s = decisions->stops; s < decisions->stops + decisions->n_stops; s++) {
        if (s->cause != POLICY_PREEMPT || !is_out_of_date(snapshot))
            TRY(note_outcome(stop(db, s), acted));
    }
    for (const size_t *i = decisions->order; i < decisions->order + snapshot->n_waiting; i++) {
        if (leaves_queue(&decisions->items[*i]))
            TRY(note_outcome(start_or_fail(db, &snapshot->waiting[*i], &decisions->items[*i]), acted));
    }
    return NULL;
}

/* A job in its back-off keeps its reason, which says why it is tried again. */
static struct err *record_reasons(struct db *db, const struct snapshot *snapshot, const struct decisions *decisions)
{
    json_auto_t *changed = json_object();
    json_auto_t *seen = json_object();
    for (const size_t *i = decisions->order; i < decisions->order + snapshot->n_waiting; i++) {
        const struct waiting_job *job = &snapshot->waiting[*i];
        if (leaves_queue(&decisions->items[*i]) || job->not_before_ms > snapshot->now_ms)
            continue;
        int64_t before = json_member_int(seen, job->terms.owner);
        json_object_set_new(seen, job->terms.owner, json_integer(before + 1));
        const char *reason = before < REASONS_PER_USER ? decisions->items[*i].reason : REASON_FAR_BACK;
        if (!text_equal(reason, job->reason))
            json_object_set_new(changed, job->id, json_string(reason));
    }
    return json_object_size(changed) > 0 ? db_queue_explain(db, changed) : NULL;
}

struct err *plan(struct scheduler *scheduler, struct arena *arena, struct snapshot *snapshot, double *due)
{
    double began = clock_seconds();
    *due = scheduler->next_plan;
    if (began < scheduler->next_plan)
        return NULL;
    struct decisions decisions;
    bool acted = false;
    TRY(db_queue_jobs(scheduler->db, arena, NULL, snapshot));
    double loaded = clock_seconds();
    TRY(decide(scheduler, arena, snapshot, &decisions));
    if (scheduler->executor->offer.elastic)
        spare_the_too_large(&decisions, snapshot->n_waiting);
    TRY(act(scheduler->db, snapshot, &decisions, &acted));
    double now = clock_seconds();
    if (!acted) {
        *due = loaded + ((double)decisions.next_ms - (double)snapshot->now_ms) / 1000;
        scheduler->next_plan = now + fmin(PLAN_PAUSE_MAX, (PLAN_SPACING - 1) * (now - began));
    } else if (++scheduler->hurried < HURRIED_MAX) { /* `due` has passed: there are runners to start or to signal */
        return NULL;
    }
    scheduler->hurried = 0;
    TRY(record_reasons(scheduler->db, snapshot, &decisions));
    if (now < scheduler->next_fold)
        return NULL;
    scheduler->next_fold = now + FOLD_SECONDS;
    return db_queue_fold(scheduler->db);
}
