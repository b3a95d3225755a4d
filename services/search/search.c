#include "search/search.h"

#include <math.h>
#include <string.h>

#include "base/text.h"

const char *const trial_state_names[] = {
    "running", "stopping", "due", "stopped", "completed", "failed", "halted", "deleted", NULL,
};

int trials_live(struct trials trials)
{
    int live = 0;
    for (int i = 0; i < trials.count; i++)
        live += trial_is_live(&trials.items[i]);
    return live;
}

/* Higher is better, and what is not finite is the worst. */
static double score_of(const struct sweep *sweep, const struct trial *trial, int rung)
{
    const double result = trial->results[rung];
    return !isfinite(result) ? -INFINITY : sweep->goal == SWEEP_MAXIMIZE ? result : -result;
}

/* A tie goes to the earlier trial. */
static bool beats(const struct sweep *sweep, const struct trial *a, const struct trial *b, int rung)
{
    const double mine = score_of(sweep, a, rung), theirs = score_of(sweep, b, rung);
    return mine > theirs || (mine == theirs && a->number < b->number);
}

struct place {
    int ahead, of; /* among those that have a result at the rung */
};

static struct place place_of(const struct sweep *sweep, struct trials trials, const struct trial *trial, int rung)
{
    struct place place = { 0 };
    for (const struct trial *other = trials.items; other < trials.items + trials.count; other++)
        if (other->n_results > rung) {
            place.ahead += beats(sweep, other, trial, rung);
            place.of++;
        }
    return place;
}

static bool is_among_the_best(const struct sweep *sweep, struct place place)
{
    return place.ahead < place.of / sweep->rungs.factor;
}

/* Of those that wait at the rung. NULL if none has a finite result. */
static struct trial *best_waiting(const struct sweep *sweep, struct trials trials, int rung)
{
    struct trial *best = NULL;
    for (struct trial *trial = trials.items; trial < trials.items + trials.count; trial++)
        if (trial->state == TRIAL_STOPPED && trial->rung == rung && isfinite(trial->results[rung]) &&
            (!best || beats(sweep, trial, best, rung)))
            best = trial;
    return best;
}

/* From the highest rung down. */
static struct trial *find_promotion(const struct sweep *sweep, struct trials trials, bool on_merit)
{
    for (int rung = sweep->rungs.variable ? rungs_count(&sweep->rungs) - 2 : -1; rung >= 0; rung--) {
        struct trial *best = best_waiting(sweep, trials, rung);
        if (best && (!on_merit || is_among_the_best(sweep, place_of(sweep, trials, best, rung))))
            return best;
    }
    return NULL;
}

static struct trial *first_in(struct trials trials, enum trial_state state)
{
    for (int i = 0; i < trials.count; i++)
        if (trials.items[i].state == state)
            return &trials.items[i];
    return NULL;
}

static bool any_was_given_the_most(const struct sweep *sweep, struct trials trials)
{
    const int top = rungs_count(&sweep->rungs) - 1;
    for (int i = 0; i < trials.count; i++)
        if (trials.items[i].rung == top)
            return true;
    return false;
}

struct search_move search_next(const struct sweep *sweep, struct trials trials)
{
    const int live = trials_live(trials);
    struct trial *trial;
    if (live >= sweep->parallel)
        return (struct search_move){ .kind = SEARCH_WAIT };
    if ((trial = first_in(trials, TRIAL_DUE)))
        return (struct search_move){ SEARCH_REQUEUE, trial };
    if ((trial = find_promotion(sweep, trials, true)))
        return (struct search_move){ SEARCH_PROMOTE, trial };
    if (trials.count < sweep->trials)
        return (struct search_move){ .kind = SEARCH_START };
    if (live > 0)
        return (struct search_move){ .kind = SEARCH_WAIT };
    /* With too few trials for its rungs, a sweep would otherwise end with no model that was trained in full. */
    if (!any_was_given_the_most(sweep, trials) && (trial = find_promotion(sweep, trials, false)))
        return (struct search_move){ SEARCH_PROMOTE, trial };
    return (struct search_move){ .kind = SEARCH_END };
}

/* A halt is not taken back, so the first few at a rung, of whom too little can be said, go on. */
bool search_stops(const struct sweep *sweep, struct trials trials, const struct trial *trial)
{
    const int rung = trial->n_results - 1;
    if (!isfinite(trial->results[rung]))
        return true;
    const struct place place = place_of(sweep, trials, trial, rung);
    return place.of >= sweep->rungs.factor && !is_among_the_best(sweep, place);
}

static bool alike_but_for_digits(const char *a, const char *b)
{
    static const char digits[] = "0123456789", blanks[] = " \n";
    while (*a && *b) {
        const size_t mine = strcspn(a, blanks), theirs = strcspn(b, blanks);
        const bool both_vary = strcspn(a, digits) < mine && strcspn(b, digits) < theirs;
        if (!both_vary && (mine != theirs || strncmp(a, b, mine) != 0))
            return false;
        a += mine + strspn(a + mine, blanks);
        b += theirs + strspn(b + theirs, blanks);
    }
    return !*a && !*b;
}

struct streak streak_after(struct streak streak, const char *failure, bool worked)
{
    const bool same = streak.failure &&
                      (worked ? text_equal(streak.failure, failure) : alike_but_for_digits(streak.failure, failure));
    return (struct streak){ failure, same ? streak.count + 1 : 1 };
}
