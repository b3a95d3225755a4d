/* Each job's turn, from the head of the queue. */
#include "policy/pass.h"

#include "job/packing.h"
#include "policy/preempt.h"
#include "policy/quota.h"
#include "policy/words.h"

static bool fits_now(struct pass *pass, struct shape *shape, struct view view, struct layout *layout)
{
    if (shape->missed && view.end_ms >= shape->missed_end_ms)
        return false;
    if (fit_find(pass, shape, view, layout))
        return true;
    shape->missed = true;
    shape->missed_end_ms = view.end_ms;
    return false;
}

bool decide_is_shut_out(struct pass *pass, const struct shape *shape)
{
    return pass->has_endless && !fit_in(pass, shape, pass->mortal, NULL);
}

bool decide_would_start(struct pass *pass, const struct waiting_job *job)
{
    struct shape *shape = fit_shape(pass, job);
    return !pass->snapshot->trouble && job->not_before_ms <= pass->now_ms &&
           quota_has_room(pass_account(pass, job->terms.owner), shape->total) &&
           fit_find(pass, shape, fit_view_now(pass, job), NULL) && fit_is_in_reach(pass, job, shape);
}

static struct occupant *admit(struct pass *pass, const struct entry *entry)
{
    quota_charge(entry->account, entry->shape->total);
    return pass_add_occupant(pass, pass->now_ms, pass_end_of(pass, &entry->job->terms));
}

static void give(struct pass *pass, struct occupant *occupant, size_t node, struct room room)
{
    pass->soon[node] = room_minus(pass->soon[node], room);
    pass->free[node] = room_least(pass->free[node], pass->soon[node]);
    pass->spare[node] = room_least(pass->spare[node], pass->free[node]);
    pass_add_stay(pass, occupant, node, room);
}

static struct cards list_cards(struct arena *arena, const struct node *node, uint64_t bits)
{
    struct cards cards = { 0 };
    for (; bits; bits &= bits - 1)
        *ARENA_PUSH(arena, cards.items, cards.count) = node->cards.items[__builtin_ctzll(bits)];
    return cards;
}

static const struct placement *start(struct pass *pass, const struct entry *entry, struct view view,
                                     struct layout layout)
{
    const struct waiting_job *job = entry->job;
    struct placement *placements = ARENA_NEW(pass->arena, struct placement, job->n_learners);
    struct occupant *occupant = admit(pass, entry);
    for (size_t i = 0; i < job->n_learners; i++) {
        struct lot *lot = layout.lots;
        while (lot->count == 0 || resources_compare(lot->each, job->needs[i]) != 0)
            lot++;
        lot->count--;
        size_t n = lot->node;
        const struct room room = room_carve(lot->each, fit_room(pass, view, n).cards & entry->shape->suits[n], 0);
        pass->free[n] = room_minus(pass->free[n], room);
        if (view.end_ms > pass->lent_until_ms[n])
            pass->spare[n] = room_minus(pass->spare[n], room);
        give(pass, occupant, n, room);
        const struct node *node = &pass->snapshot->nodes[n];
        placements[i] = (struct placement){ node->name, list_cards(pass->arena, node, room.cards) };
    }
    return placements;
}

/* Gives the job room that is being freed, if there is enough or preempting makes enough. From then on it counts as
 * running, and the next job is the head. */
static bool serve(struct pass *pass, const struct entry *entry)
{
    if (pass->n_holders > 0 || pass->n_served == POLICY_HOLDERS_MAX)
        return false;
    struct layout layout;
    if (!fit_in(pass, entry->shape, pass->soon, NULL))
        preempt_for(pass, entry);
    if (!fit_in(pass, entry->shape, pass->soon, &layout))
        return false;
    struct occupant *occupant = admit(pass, entry);
    for (size_t p = 0; p < layout.n_parts; p++) {
        size_t n = layout.parts[p].node;
        give(pass, occupant, n,
             room_carve(layout.parts[p].needs, pass->soon[n].cards & entry->shape->suits[n], ~pass->free[n].cards));
    }
    entry->account->keeps_quota = true;
    pass->n_served++;
    return true;
}

static void keep_quota(const struct entry *entry)
{
    quota_charge(entry->account, entry->shape->total);
    entry->account->keeps_quota = true;
}

/* What is left of the quota is kept for the first job that it holds back, or smaller ones could pass that for ever. */
static const char *wait_for_quota(struct pass *pass, const struct entry *entry)
{
    struct account *account = entry->account;
    if (account->at_quota)
        return "waiting for your quota, behind your earlier jobs";
    const struct resources needs = entry->shape->total;
    const char *lack = quota_describe_lack(pass->arena, account, needs, quota_next_lack(account, needs, 0));
    account->at_quota = true;
    keep_quota(entry);
    return arena_printf(pass->arena, "waiting for %s", lack);
}

static void wait_for_room(struct pass *pass, const struct entry *entry, struct decision *decision)
{
    decision->reason = "waiting behind earlier jobs";
    if (pass->n_holders == POLICY_HOLDERS_MAX)
        return;
    const struct outlook outlook = hold_room(pass, entry);
    keep_quota(entry);
    if (pass->n_holders == 1)
        decision->start_by_ms = outlook.start_ms;
    if (!pass->blocked || !outlook.shared)
        decision->reason = words_for_holder(pass->arena, entry, &outlook);
    pass->blocked |= !outlook.lacks_only_cards;
}

/* Gives whether anything but a lack of room holds the job back. */
static bool is_barred(struct pass *pass, const struct entry *entry, struct decision *decision)
{
    const struct shape *shape = entry->shape;
    if (pass->snapshot->trouble) {
        decision->verdict = DECIDE_SET_ASIDE;
        decision->reason = arena_printf(pass->arena, "waiting: %s", pass->snapshot->trouble);
    } else if (shape->reach != REACH_OPEN_NODES) {
        decision->verdict = shape->reach == REACH_NONE ? DECIDE_NEVER : DECIDE_SET_ASIDE;
        decision->lacks_cards = shape->reach == REACH_LACKS_CARDS;
        decision->reason = words_out_of_reach(pass, entry);
    } else if (!quota_admits(entry->account, shape->total)) {
        decision->verdict = DECIDE_SET_ASIDE;
        decision->reason = policy_quota_refusal(pass->arena, &entry->account->quota, shape->total);
    } else if (entry->job->not_before_ms > pass->now_ms) {
        decision->reason = "waiting a while before its next attempt";
    } else if (!quota_has_room(entry->account, shape->total)) {
        decision->reason = wait_for_quota(pass, entry);
    }
    return decision->reason != NULL;
}

bool decide_turn(struct pass *pass, const struct entry *entry)
{
    struct decision *decision = &pass->decisions.items[entry->job - pass->snapshot->waiting];
    *decision = (struct decision){ DECIDE_WAIT, .place = (size_t)(entry - pass->queue) + 1 - pass->n_started };
    if (is_barred(pass, entry, decision))
        return false;
    const struct view view = fit_view_now(pass, entry->job);
    struct layout layout;
    if (fits_now(pass, entry->shape, view, &layout)) {
        *decision = (struct decision){ DECIDE_START, .placements = start(pass, entry, view, layout) };
        pass->n_started++;
        return true;
    }
    pass->n_waiting++;
    if (serve(pass, entry)) {
        decision->reason = "waiting for jobs that are stopping to free its room";
        return true;
    }
    if (decide_is_shut_out(pass, entry->shape) && !preempt_outranks_endless(entry)) {
        pass->n_waiting--;
        decision->verdict = DECIDE_SET_ASIDE;
        decision->reason = "waiting: " WORDS_SHUT_OUT;
        return false;
    }
    wait_for_room(pass, entry, decision);
    return false;
}

struct decisions policy_decide(const struct snapshot *snapshot, struct arena *arena)
{
    struct pass *pass = pass_begin(snapshot, arena);
    order_queue(pass);
    for (size_t i = 0; i < snapshot->n_waiting; i++)
        decide_turn(pass, &pass->queue[i]);
    return pass->decisions;
}
