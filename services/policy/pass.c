#include "policy/pass.h"

#include <string.h>

#include "job/packing.h"
#include "policy/quota.h"

enum { WAKE_SPACING_MS = 100 }; /* a job that is staged uses none of its time, however little is left */

/* What the names in a snapshot stand for. */
struct names {
    struct table nodes, cards, attempts;
};

struct card_place {
    size_t node;
    uint64_t bit;
};

struct room *pass_copy_rooms(const struct pass *pass, struct arena *arena, const struct room *rooms)
{
    return memcpy(ARENA_NEW(arena, struct room, pass->n_nodes), rooms, pass->n_nodes * sizeof *rooms);
}

void pass_wake_at(struct pass *pass, int64_t time_ms)
{
    if (time_ms > pass->now_ms)
        pass->decisions.next_ms = MIN(pass->decisions.next_ms, time_ms);
}

int64_t pass_end_of(const struct pass *pass, const struct job_terms *terms)
{
    if (terms->time_limit_ms == 0)
        return NO_END;
    return pass->now_ms + MAX(terms->time_limit_ms - terms->ran_ms, 0) + terms->grace_ms;
}

struct account *pass_account(struct pass *pass, const char *owner)
{
    owner = owner ?: "";
    struct account *account = table_find(&pass->accounts, owner, strlen(owner));
    if (account)
        return account;
    account = ARENA_NEW(pass->arena, struct account, 1);
    account->quota = pass->snapshot->default_quota ? *pass->snapshot->default_quota : QUOTA_UNLIMITED;
    account->weight = 1;
    table_add(&pass->accounts, pass->arena, owner, strlen(owner), account);
    return account;
}

struct occupant *pass_add_occupant(struct pass *pass, int64_t started_ms, int64_t end_ms)
{
    struct occupant *occupant = ARENA_NEW(pass->arena, struct occupant, 1);
    *occupant = (struct occupant){ .started_ms = started_ms, .end_ms = end_ms };
    return *ARENA_PUSH(pass->arena, pass->occupants, pass->n_occupants) = occupant;
}

void pass_add_stay(struct pass *pass, struct occupant *occupant, size_t node, struct room room)
{
    struct stay *stay = pass->stays[node];
    while (stay && stay->occupant != occupant)
        stay = stay->next_on_node;
    if (!stay) {
        stay = ARENA_NEW(pass->arena, struct stay, 1);
        *stay = (struct stay){ occupant, node, .next_of_occupant = occupant->stays, .next_on_node = pass->stays[node] };
        occupant->stays = pass->stays[node] = stay;
    }
    stay->room = room_plus(stay->room, room);
}

static void let_leave(struct pass *pass, struct occupant *occupant)
{
    occupant->leaving = true;
    for (const struct stay *stay = occupant->stays; stay; stay = stay->next_of_occupant)
        pass->soon[stay->node] = room_plus(pass->soon[stay->node], stay->room);
}

void pass_stop(struct pass *pass, struct occupant *occupant, struct policy_stop stop)
{
    stop.job = occupant->job;
    *ARENA_PUSH(pass->arena, pass->decisions.stops, pass->decisions.n_stops) = stop;
    let_leave(pass, occupant);
}

static bool is_open(const struct node *node)
{
    return !node->draining && !node->unfit;
}

static void survey_node(struct pass *pass, struct names *names, size_t n)
{
    struct node *node = &pass->snapshot->nodes[n];
    size_t n_cards = MIN(node->cards.count, POLICY_NODE_CARDS_MAX);
    struct card_place *places = ARENA_NEW(pass->arena, struct card_place, n_cards);
    table_add(&names->nodes, pass->arena, node->name, strlen(node->name), node);
    pass->built[n] = (struct room){ node->size.millicpus, node->size.memory_bytes, 0 };
    for (size_t c = 0; c < n_cards; c++) {
        const char *uuid = node->cards.items[c].uuid;
        places[c] = (struct card_place){ n, (uint64_t)1 << c };
        pass->built[n].cards |= places[c].bit;
        table_add(&names->cards, pass->arena, uuid, strlen(uuid), &places[c]);
    }
    if (is_open(node))
        pass->whole[n] = pass->free[n] = pass->built[n];
    pass->lent_until_ms[n] = NO_END;
}

static void survey_job(struct pass *pass, struct names *names, const struct running_job *job)
{
    struct occupant *occupant = pass_add_occupant(pass, job->started_ms, pass_end_of(pass, &job->terms));
    occupant->job = job;
    occupant->endless = job->terms.endless;
    occupant->account = pass_account(pass, job->terms.owner);
    occupant->account->jobs++;
    occupant->priority = quota_priority(occupant->account, job->terms.priority);
    table_add(&names->attempts, pass->arena, &job->attempt, sizeof job->attempt, occupant);
}

/* Of an attempt that is not among the running jobs nothing is known, so it is the last that is counted on to go. */
static struct occupant *occupant_of(struct pass *pass, struct names *names, const int64_t *attempt)
{
    struct occupant *occupant = table_find(&names->attempts, attempt, sizeof *attempt);
    if (!occupant) {
        occupant = pass_add_occupant(pass, INT64_MAX, NO_END);
        table_add(&names->attempts, pass->arena, attempt, sizeof *attempt, occupant);
    }
    return occupant;
}

static void occupy(struct pass *pass, struct occupant *occupant, size_t node, struct room room)
{
    if (!is_open(&pass->snapshot->nodes[node]))
        return;
    pass->free[node] = room_minus(pass->free[node], room);
    pass_add_stay(pass, occupant, node, room);
}

static void survey_booking(struct pass *pass, struct names *names, const struct booking *booking)
{
    struct occupant *occupant = occupant_of(pass, names, &booking->learner.attempt);
    const struct node *node = table_find(&names->nodes, booking->node, strlen(booking->node));
    occupant->learners++;
    if (occupant->account)
        resources_add(&occupant->account->used, booking->size, 1);
    if (!node)
        return;
    occupy(pass, occupant, node - pass->snapshot->nodes,
           (struct room){ booking->size.millicpus, booking->size.memory_bytes, 0 });
    if (node->draining && node->evict_ms > 0) {
        occupant->marked |= node->evict_ms <= pass->now_ms;
        pass_wake_at(pass, node->evict_ms);
    }
}

static void survey_hold(struct pass *pass, struct names *names, const struct card_hold *hold)
{
    const struct card_place *place = table_find(&names->cards, hold->uuid, strlen(hold->uuid));
    if (!place)
        return;
    struct occupant *occupant = occupant_of(pass, names, &hold->learner.attempt);
    occupant->lingering = occupant->learners == 0;
    occupy(pass, occupant, place->node, (struct room){ .cards = place->bit });
}

/* Of cards only the count is known, so those that no job holds stand for them, from the last. */
static void yield_to_other_workloads(struct pass *pass, size_t n)
{
    const struct node *node = &pass->snapshot->nodes[n];
    if (!is_open(node))
        return;
    struct room taken = { node->taken.millicpus, node->taken.memory_bytes, 0 };
    for (int64_t i = 0; i < node->taken.gpus && taken.cards != pass->free[n].cards; i++)
        taken.cards |= (uint64_t)1 << (63 - __builtin_clzll(pass->free[n].cards & ~taken.cards));
    pass->whole[n] = room_minus(pass->whole[n], taken);
    pass->free[n] = room_minus(pass->free[n], taken);
}

static void stop_if_due(struct pass *pass, struct occupant *occupant)
{
    const struct job_terms *terms = &occupant->job->terms;
    int64_t left_ms = terms->time_limit_ms - terms->ran_ms;
    if (occupant->job->stopping)
        let_leave(pass, occupant);
    else if (terms->time_limit_ms > 0 && left_ms <= 0)
        pass_stop(pass, occupant, (struct policy_stop){ .cause = POLICY_OUT_OF_TIME });
    else if (occupant->marked)
        pass_stop(pass, occupant, (struct policy_stop){ .cause = POLICY_EVICT });
    else if (terms->time_limit_ms > 0)
        pass_wake_at(pass, pass->now_ms + MAX(left_ms, WAKE_SPACING_MS));
}

static void survey(struct pass *pass)
{
    const struct snapshot *snapshot = pass->snapshot;
    struct names names = { 0 };
    for (size_t t = 0; t < snapshot->n_tenants; t++) {
        const struct tenant *tenant = &snapshot->tenants[t];
        *pass_account(pass, tenant->name) =
            (struct account){ .quota = tenant->quota, .weight = tenant->weight, .load = tenant->used };
    }
    for (size_t n = 0; n < snapshot->n_nodes; n++)
        survey_node(pass, &names, n);
    for (size_t r = 0; r < snapshot->n_running; r++)
        survey_job(pass, &names, &snapshot->running[r]);
    for (size_t b = 0; b < snapshot->n_bookings; b++)
        survey_booking(pass, &names, &snapshot->bookings[b]);
    for (size_t h = 0; h < snapshot->n_holds; h++)
        survey_hold(pass, &names, &snapshot->holds[h]);
    for (size_t n = 0; n < snapshot->n_nodes; n++)
        yield_to_other_workloads(pass, n);
}

static void leave_out_endless(struct pass *pass)
{
    pass->mortal = pass_copy_rooms(pass, pass->arena, pass->whole);
    for (size_t n = 0; n < pass->n_nodes; n++)
        for (const struct stay *stay = pass->stays[n]; stay; stay = stay->next_on_node)
            if (stay->occupant->endless && !stay->occupant->leaving) {
                pass->mortal[n] = room_minus(pass->mortal[n], stay->room);
                pass->has_endless = true;
            }
}

struct pass *pass_begin(const struct snapshot *snapshot, struct arena *arena)
{
    size_t n_nodes = snapshot->n_nodes;
    struct pass *pass = ARENA_NEW(arena, struct pass, 1);
    *pass = (struct pass){
        .arena = arena,
        .snapshot = snapshot,
        .rules = snapshot->rules ? *snapshot->rules : POLICY_RULES_DEFAULT,
        .now_ms = snapshot->now_ms,
        .n_nodes = n_nodes,
        .built = ARENA_NEW(arena, struct room, n_nodes),
        .whole = ARENA_NEW(arena, struct room, n_nodes),
        .free = ARENA_NEW(arena, struct room, n_nodes),
        .scratch = ARENA_NEW(arena, struct room, n_nodes),
        .lent_until_ms = ARENA_NEW(arena, int64_t, n_nodes),
        .kept = ARENA_NEW(arena, struct resources, n_nodes),
        .stays = ARENA_NEW(arena, struct stay *, n_nodes),
        .decisions = { .items = ARENA_NEW(arena, struct decision, snapshot->n_waiting),
                       .order = ARENA_NEW(arena, size_t, snapshot->n_waiting),
                       .next_ms = INT64_MAX },
    };
    survey(pass);
    pass->soon = pass_copy_rooms(pass, arena, pass->free);
    pass->spare = pass_copy_rooms(pass, arena, pass->free);
    for (size_t i = 0; i < pass->n_occupants; i++) {
        if (pass->occupants[i]->job)
            stop_if_due(pass, pass->occupants[i]);
        pass->occupants[i]->marked = false;
    }
    leave_out_endless(pass);
    return pass;
}
