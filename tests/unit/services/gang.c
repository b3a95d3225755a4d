/* The rule by which a job's life follows from its learners', played through whole attempts. */
#include "support/support.h"

#include <stdlib.h>

#include "base/buf.h"
#include "base/text.h"
#include "job/gang.h"
#include "runner/patience.h"

#define TWO "learners: 2\n"
#define SERVED "learners: 2\nps: 1\n"
#define TIMED "time_limit: 90m\n"
#define RETRIES "retries: 2\n"
#define OUT_OF_TIME "it reached its time limit of 1h30m; raise `time_limit`, or resume it"

struct play {
    struct arena *arena;
    struct gang gang;
    struct job_change verdict; /* the last that moved the job */
    int64_t now_ms;
};

static struct play given_attempt(struct arena *arena, const char *framework, const char *fields)
{
    const char *text =
        arena_printf(arena, "name: n\nframework: {name: %s, version: 1, command: c}\n%s", framework, fields);
    const struct yml *root;
    struct findings findings = { .arena = arena };
    struct manifest *spec = ARENA_NEW(arena, struct manifest, 1);
    CHECK_OK(yml_parse(arena, "m.yml", text, strlen(text), &root));
    manifest_read(arena, root, (struct variables){ 0 }, spec, &findings);
    cr_assert_eq(findings.count, 0);
    struct play play = { arena, .gang = { spec, ARENA_NEW(arena, struct learner, member_count(spec)), JOB_PENDING } };
    for (int i = 0; i < member_count(spec); i++)
        play.gang.learners[i].phase = PHASE_PENDING;
    return play;
}

static bool is_over(const struct play *play)
{
    return play->gang.status == JOB_QUEUED || job_is_final(play->gang.status);
}

static void report(struct play *play, int number, struct job_change change)
{
    struct job_change for_job;
    cr_assert(!is_over(play));
    change.at_ms = change.at_ms ?: (play->now_ms += 10);
    CHECK_OK(gang_apply(play->arena, &play->gang, number, &change, &for_job));
    if (!for_job.event)
        return;
    play->verdict = for_job;
    play->gang.status = job_next(play->gang.status, for_job.event, play->gang.halt_requested);
    cr_assert_neq(play->gang.status, JOB_NONE);
}

static void report_all(struct play *play, enum job_event event)
{
    for (int number = 1; number <= member_count(play->gang.spec); number++)
        report(play, number, (struct job_change){ .event = event });
}

/* Words such as "2:stage" or "3:failure", of a learner and its event or ending; "3:failure@1" says when that was.
 * "run" brings all as far as that, "halt" is the owner's, and a stop's cause the scheduler's. An ending's or a cause's
 * reason is its own word. After a "+" the learner holds files, which it is to "hand_in" or else "keep". */
static void act(struct play *play, const char *script)
{
    for (char *rest = arena_strdup(play->arena, script), *word; (word = strsep(&rest, " "));) {
        if (text_equal(word, "run")) {
            report_all(play, ON_STAGE);
            report_all(play, ON_READY);
            report_all(play, ON_RUN);
        } else if (text_equal(word, "halt")) {
            play->gang.halt_requested = true;
        } else if (stop_cause_named(word)) {
            play->gang.stop = stop_cause_named(word);
            play->gang.stop_reason = word;
        } else {
            char *when = word;
            const bool holds = word[1] == '+';
            const char *name = strsep(&when, "@") + strlen("1:");
            struct job_change change = { .ending = ending_named(name), .at_ms = when ? strtol(when, NULL, 10) : 0 };
            change.event = change.ending ? ON_END : text_equal(name, "unstored") ? ON_DONE : job_event_named(name);
            if (text_equal(name, "away"))
                change = (struct job_change){ ON_DONE, .ending = ENDING_OUTAGE };
            if (holds || text_equal(name, "keep"))
                change = (struct job_change){ holds ? ON_HOLD : ON_HAND_IN, .ending = change.ending, .exited = holds };
            change.reason = text_equal(name, "done") || text_equal(name, "hand_in") ? NULL : word;
            report(play, *word - '0', change);
        }
    }
}

static const char *cues_of(const struct play *play)
{
    AUTO_BUF cues = { 0 };
    for (int i = 0; i < member_count(play->gang.spec); i++)
        buf_printf(&cues, "%s%s", i > 0 ? " " : "", cue_name(play->gang.learners[i].cue));
    return arena_strdup(play->arena, buf_text(&cues));
}

Test(gang, each_learner_gets_its_cue)
{
    static const struct {
        const char *framework, *fields, *script, *cues;
    } cases[] = {
        { "native", TWO, "2:stage 1:stage", "wait wait" },
        { "native", TWO, "1:stage 1:ready", "join join" },
        { "native", SERVED, "1:stage 1:ready 2:stage 2:ready 3:stage", "join join join" },
        { "native", TWO, "run", "run run" },
        { "native", TWO, "run 1:success", "run run" },
        { "pytorch", TWO "completion: all", "run 1:success", "run run" },
        { "pytorch", TWO, "run 2:success", "wind_down wind_down" },
        { "pytorch", SERVED, "run 3:success 1:success", "run run run" },
        { "pytorch", SERVED "evaluator: 1", "run 2:success 1:success", "wind_down wind_down last_call wind_down" },
        { "pytorch", "chief: 1\nps: 1", "run 1:success", "run run run" },
        { "pytorch", "chief: 1\nps: 1\ncompletion: chief", "run 1:success", "wind_down last_call last_call" },
        { "native", SERVED, "run 3:failure", "stop stop stop" },
        { "native", SERVED, "run 1:peer_lost", "last_call last_call last_call" },
        { "native", SERVED, "run 1:peer_lost 3:killed", "stop stop stop" },
        { "native", TWO, "run 1:success 2:success", "store stop" },
        { "native", SERVED, "run 1:lose 3:dismissal", "stop stop stop" },
        { "native", SERVED, "run 1:lose 3:dismissal 2:dismissal", "stop store stop" },
        { "native", TWO, "run 1:success 2:success 1:store 1:lose", "store store" },
        { "native", TWO, "1:stage 1:interruption", "store stop" },
        { "native", SERVED, "run 2+success 3+failure", "stop stop stop" },
        { "native", SERVED, "run 2+success 1:success 3+dismissal", "stop stop hand_in" },
        { "native", SERVED, "run 2+success 1:success 3+dismissal 3:store 3:hand_in", "stop hand_in hand_in" },
        { "native", SERVED, "run 2+success 1:success 3+dismissal 3:lose 2:hand_in 2:hand_in", "store hand_in hand_in" },
    };
    AUTO(arena) arena = arena_new();
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct play play = given_attempt(arena, cases[i].framework, cases[i].fields);
        act(&play, cases[i].script);
        cr_assert(text_equal(cues_of(&play), cases[i].cues), "%s: %s", cases[i].script, cues_of(&play));
    }
}

#define STORED " 1:store 1:done"

Test(gang, the_job_ends_by_its_first_cause)
{
    static const struct {
        const char *framework, *fields, *script;
        enum job_status status;
        const char *reason;
    } cases[] = {
        { "native", SERVED, "run 1:success 2:success 3:dismissal" STORED, JOB_COMPLETED, NULL },
        { "native", SERVED, "run 1:success 2:success 3:failure" STORED, JOB_COMPLETED, NULL },
        { "native", SERVED, "run 1:success 3:peer_lost 2:success" STORED, JOB_COMPLETED, NULL },
        { "native", SERVED, "run 1:success 2:success 3:failure@1" STORED, JOB_FAILED, "3:failure" },
        { "native", "evaluator: 1", "run 1:success 2:failure" STORED, JOB_FAILED, "2:failure" },
        { "native", "evaluator: 1", "run 1:success 2:dismissal" STORED, JOB_COMPLETED, NULL },
        { "pytorch", TWO, "run 2:success 1:dismissal" STORED, JOB_COMPLETED, NULL },
        { "pytorch", TWO, "run 1:success 2:failure" STORED, JOB_FAILED, "2:failure" },
        { "native", TWO "completion: chief", "run 1:success 2:failure" STORED, JOB_COMPLETED, NULL },
        { "native", SERVED, "run 3:failure 1:dismissal 2:failure" STORED, JOB_FAILED, "3:failure" },
        { "native", SERVED, "run 1:failure 2:dismissal 3:failure@1" STORED, JOB_FAILED, "3:failure" },
        { "native", SERVED, "run 1:peer_lost 2:peer_lost 3:failure" STORED, JOB_FAILED, "3:failure" },
        { "native", TWO, "run 1:failure 2:out_of_memory" STORED, JOB_FAILED, "2:out_of_memory" },
        { "horovod", TWO, "run 1:killed 2:out_of_memory" STORED, JOB_FAILED, "2:out_of_memory" },
        { "native", TWO, "run 1:failure 2:killed" STORED, JOB_QUEUED, "2:killed, so the job starts again" },
        { "native", TWO, "run 1:peer_lost 2:dismissal" STORED, JOB_QUEUED, "1:peer_lost, so the job starts again" },
        { "native", TWO, "run 2:peer_lost 1:lose 2:store 2:done", JOB_QUEUED,
          "the runner of worker 0 was lost, so the job starts again" },
        { "native", TWO, "run 1:success 2:success 1:store 1:lose 2:store 2:done", JOB_COMPLETED, NULL },
        { "native", TWO, "run 1:success 2:success 2:lose 1:store 1:lose", JOB_QUEUED,
          "the runner of worker 0 was lost, so the job starts again" },
        { "native", TWO, "run 1:failure 2:interruption" STORED, JOB_QUEUED,
          "the platform was stopped, so it is queued again" },
        { "native", TWO, "run halt 1:interruption 2:dismissal" STORED, JOB_HALTED,
          "the platform was stopped, so it is queued again" },
        { "native", TWO, "run 1:success 2:success 1:store 1:unstored", JOB_FAILED, "1:unstored" },
        { "native", TWO, "run 1:dismissal@20 2:failure@10 1:store 1:unstored", JOB_FAILED, "2:failure" },
        { "native", TWO, "run 1:success 2+success 2:store 2:hand_in" STORED, JOB_COMPLETED, NULL },
        { "native", TWO, "run 1:success 2+success 2:store 2:keep" STORED, JOB_FAILED, "2:keep" },
        { "native", SERVED, "run 1:success 2+success 3+dismissal 3:keep 2:hand_in" STORED, JOB_FAILED, "3:keep" },
        { "native", TWO, "run halt 1:interruption 2+interruption 2:keep" STORED, JOB_HALTED, "2:keep" },
        { "native", TWO, "run 1:success 2+success 2:store 2:lose" STORED, JOB_QUEUED,
          "the runner of worker 1 was lost, so the job starts again" },
        { "native", TWO, "run 1:success 2+success 2:hand_in 2:lose" STORED, JOB_COMPLETED, NULL },
        { "native", TWO, "1:stage 2:fail", JOB_FAILED, "2:fail" },
        { "native", TWO, "1:stage 2:stage 1:failure 2:dismissal 1:done", JOB_FAILED, "1:failure" },
        { "native", "", "run 1:killed" STORED, JOB_QUEUED, "1:killed, so it is queued again" },
        { "native", "", "1:stage 1:outage 1:done", JOB_QUEUED, "1:outage, so it is queued again" },
        { "native", TWO, "run 1:failure 2:mishap" STORED, JOB_QUEUED, "2:mishap, so the job starts again" },
        { "native", "", "run 1:success 1:store 1:away", JOB_QUEUED, "1:away, so it is queued again" },
        { "native", "", "run 1:failure 1:store 1:away", JOB_FAILED, "1:failure" },
        /* Stopped by the scheduler. */
        { "native", "", "run preempted 1:interruption" STORED, JOB_QUEUED, "preempted, so it is queued again" },
        { "native", "", "run preempted 1:success" STORED, JOB_COMPLETED, NULL },
        { "native", "", "run 1:failure preempted" STORED, JOB_FAILED, "1:failure" },
        { "native", "", "run drained 1:lose", JOB_QUEUED, "drained, so it is queued again" },
        { "native", "", "drained 1:lose", JOB_QUEUED, "drained, so it is queued again" },
        { "pytorch", TWO, "run drained 2:success 1:interruption" STORED, JOB_QUEUED, "drained, so it is queued again" },
        { "native", TIMED, "run out_of_time 1:interruption" STORED, JOB_FAILED, OUT_OF_TIME },
        { "native", TIMED, "run out_of_time 1:lose", JOB_FAILED, OUT_OF_TIME },
        { "native", TIMED TWO, "run out_of_time 2:peer_lost 1:dismissal" STORED, JOB_FAILED, OUT_OF_TIME },
        { "native", TIMED, "run out_of_time 1:interruption 1:store 1:unstored", JOB_FAILED,
          OUT_OF_TIME "; and 1:unstored" },
        { "native", TIMED, "run out_of_time 1:success" STORED, JOB_COMPLETED, NULL },
        { "native", TIMED, "run out_of_time halt 1:interruption" STORED, JOB_HALTED,
          "out_of_time, so it is queued again" },
        /* The work is done, but a full disk keeps its results from being stored. */
        { "native", SERVED, "run 1:success 2:success 3:over_disk" STORED, JOB_FAILED, "3:over_disk" },
        /* Workers may exit with 0 because their server was told to stop, and be quicker about it. */
        { "native", SERVED, "run 1:success 2:success 3:outage" STORED, JOB_QUEUED,
          "3:outage, so the job starts again" },
        { "native", SERVED, "run 1:success 2:success 3:mishap" STORED, JOB_QUEUED,
          "3:mishap, so the job starts again" },
        { "native", SERVED, "run 1:success 2:success 3:lose" STORED, JOB_QUEUED,
          "the runner of ps 0 was lost, so the job starts again" },
        { "native", SERVED, "run drained 1:success 2:success 3:interruption" STORED, JOB_QUEUED,
          "drained, so it is queued again" },
        { "native", TWO "completion: chief", "run halt 1:success 2:interruption" STORED, JOB_HALTED,
          "the platform was stopped, so it is queued again" },
        { "native", SERVED, "run 1:success 2:success 3:dismissal 3:lose" STORED, JOB_COMPLETED, NULL },
        /* With retries to spare. */
        { "native", RETRIES, "run 1:failure" STORED, JOB_QUEUED, "1:failure, so retry 1 of 2 follows" },
        { "native", RETRIES, "run 1:out_of_memory" STORED, JOB_FAILED, "1:out_of_memory" },
        { "native", RETRIES TWO, "run 1:killed 2:over_disk" STORED, JOB_FAILED, "2:over_disk" },
        { "native", RETRIES, "run 1:failure halt" STORED, JOB_FAILED, "1:failure" },
        { "native", RETRIES TIMED, "run 1:failure out_of_time" STORED, JOB_FAILED, "1:failure" },
        /* As a runner of the first release tells it, some things twice. */
        { "native", "", "1:stage 1:stage 1:run 1:run 1:store 1:store 1:succeed", JOB_COMPLETED, NULL },
        { "native", "", "1:stage 1:run 1:store 1:fail", JOB_FAILED, "1:fail" },
        { "native", "", "1:stage 1:store 1:interrupt", JOB_QUEUED, "the platform was stopped, so it is queued again" },
        { "native", "", "1:stage 1:run 1:lose", JOB_QUEUED, "its runner was lost, so it is queued again" },
    };
    AUTO(arena) arena = arena_new();
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct play play = given_attempt(arena, cases[i].framework, cases[i].fields);
        act(&play, cases[i].script);
        cr_assert(play.gang.status == cases[i].status && text_equal(play.verdict.reason, cases[i].reason), "%s: %s: %s",
                  cases[i].script, job_status_name(play.gang.status), play.verdict.reason ?: "");
    }
}

Test(gang, a_kill_during_a_halt_leaves_the_job_halted_with_no_error)
{
    AUTO(arena) arena = arena_new();
    struct play play = given_attempt(arena, "native", TWO);
    play.gang.setbacks.in_a_row[ENDING_KILLED] = 100;
    act(&play, "run halt");
    report(&play, 2, (struct job_change){ ON_END, JOB_ERROR_COMMAND, "killed", .ending = ENDING_KILLED });
    act(&play, "1:interruption" STORED);
    cr_assert(play.gang.status == JOB_HALTED && !play.verdict.error_code);
}

Test(gang, a_runner_can_learn_before_it_stores_whether_another_attempt_follows)
{
    static const struct {
        const char *fields, *script;
        bool goes_on;
    } cases[] = {
        { "", "run 1:success", false },
        { "", "run 1:failure", false },
        { RETRIES, "run 1:failure", true },
        { "", "run preempted 1:interruption", true },
        { "", "run halt 1:interruption", false },
        { TIMED, "run out_of_time 1:interruption", false },
        { SERVED, "run 1:success 2:success", true },
        { SERVED, "run halt 1:success 2:success", false },
        { SERVED, "run 1:success 2:success 3:dismissal", false },
    };
    AUTO(arena) arena = arena_new();
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct play play = given_attempt(arena, "native", cases[i].fields);
        act(&play, cases[i].script);
        cr_assert_eq(gang_goes_on(arena, &play.gang, member_count(play.gang.spec)), cases[i].goes_on, "%s",
                     cases[i].script);
    }
}

Test(gang, a_learner_that_a_halt_keeps_from_starting_has_not_failed)
{
    AUTO(arena) arena = arena_new();
    struct play play = given_attempt(arena, "native", TWO);
    act(&play, "1:stage halt 2:lose 1:interruption 1:done");
    cr_assert_eq(play.gang.status, JOB_HALTED);
    cr_assert_eq(learner_status(&play.gang.learners[1], JOB_HALTED), JOB_HALTED);
    cr_assert_null(play.gang.learners[1].end.reason);
}

/* The pause after each attempt that `script` spoils, until the job fails with `*last`. */
static const char *pauses_until_failure(struct arena *arena, const char *fields, const char *script, int headway_every,
                                        struct job_change *last)
{
    AUTO_BUF pauses = { 0 };
    struct setbacks setbacks = { 0 };
    for (int attempt = 1;; attempt++) {
        cr_assert(attempt <= 1000, "it never ends");
        AUTO(arena) scratch = arena_new();
        struct play play = given_attempt(scratch, "native", fields);
        if (headway_every && attempt % headway_every == 0)
            memset(setbacks.in_a_row, 0, sizeof setbacks.in_a_row);
        play.gang.setbacks = setbacks;
        act(&play, script);
        if (play.gang.status == JOB_FAILED) {
            *last = play.verdict;
            last->reason = arena_strdup(arena, last->reason);
            return arena_strdup(arena, buf_text(&pauses));
        }
        buf_printf(&pauses, "%d ", play.verdict.pause_seconds);
        setbacks.in_a_row[play.verdict.ending]++;
        setbacks.in_all[play.verdict.ending]++;
    }
}

Test(gang, a_job_is_tried_again_at_once_then_ever_more_slowly_and_only_so_often)
{
    static const struct {
        const char *fields, *script, *pauses, *reason;
    } cases[] = {
        { "", "run 1:lose", "0 1 2 4 8 16 32 64 128 256 300 ",
          "its runner was lost; that has happened 12 times in a row" },
        { "", "run 1:killed" STORED, "0 1 2 4 8 16 32 ", "1:killed; that has happened 8 times in a row" },
        { TWO, "run 2:peer_lost 1:dismissal" STORED, "0 1 2 4 ", "2:peer_lost; that has happened 5 times in a row" },
        { RETRIES, "1:stage 1:mishap 1:done", "0 1 2 ", "1:mishap; that has happened 4 times in a row" },
        { RETRIES, "run 1:failure" STORED, "0 1 ", "1:failure, after 2 retries" },
        { "", "run 1:failure" STORED, "", "1:failure" },
    };
    AUTO(arena) arena = arena_new();
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct job_change last;
        const char *pauses = pauses_until_failure(arena, cases[i].fields, cases[i].script, 0, &last);
        cr_assert(text_equal(pauses, cases[i].pauses) && text_equal(last.reason, cases[i].reason), "%s: %s", pauses,
                  last.reason);
    }
}

Test(gang, headway_lifts_the_limit_in_a_row_but_nothing_goes_on_for_ever)
{
    AUTO(arena) arena = arena_new();
    struct job_change last;
    cr_assert(text_starts_with(pauses_until_failure(arena, "", "run 1:lose", 3, &last), "0 1 0 1 2 0 1 2 "));
    cr_assert_str_eq(last.reason, "its runner was lost; that has happened 1000 times");
    cr_assert_str_eq(last.error_code, "S104");
    pauses_until_failure(arena, "", "run 1:killed" STORED, 1, &last);
    cr_assert_str_eq(last.reason, "1:killed; that has happened 50 times");
    cr_assert_str_eq(pauses_until_failure(arena, RETRIES, "run 1:failure" STORED, 1, &last), "0 0 ");
}

/* What a runner may say next, by its cue, or ON_NOTHING if it must wait. */
static struct job_change next_report(const struct learner *learner, int number, uint64_t *seed)
{
    uint64_t luck = test_random(seed) % 60;
    bool active = learner->phase > PHASE_PENDING && learner->phase < PHASE_ENDED,
         running = learner->phase == PHASE_RUNNING;
    if (luck == 0 && learner->phase != PHASE_GONE)
        return (struct job_change){ .event = ON_LOSE };
    if (active && (learner->cue >= CUE_WIND_DOWN && (running || learner->cue >= CUE_STOP)))
        return (struct job_change){ .event = ON_END, .ending = ENDING_DISMISSAL };
    if (active && luck == 1)
        return (struct job_change){ .event = ON_END, .ending = ENDING_FAILURE, .reason = "it failed" };
    if (running)
        return (struct job_change){ .event = ON_END,
                                    .ending = luck < 5 ? ENDING_PEER_LOST + luck % 5 : ENDING_SUCCESS,
                                    .reason = "it ended" };
    const enum job_event steps[PHASE_COUNT] = {
        [PHASE_PENDING] = ON_STAGE,
        [PHASE_STAGING] = number == 1 || learner->cue >= CUE_JOIN ? ON_READY : ON_NOTHING,
        [PHASE_READY] = learner->cue >= CUE_RUN ? ON_RUN : ON_NOTHING,
        [PHASE_ENDED] = learner->cue == CUE_STORE ? ON_STORE : ON_NOTHING,
        [PHASE_STORING] = ON_DONE,
    };
    return (struct job_change){ .event = steps[learner->phase] };
}

Test(gang, in_any_order_of_events_none_runs_before_all_are_ready_or_while_one_stores_and_the_attempt_ends)
{
    uint64_t seed = 11;
    int outcomes[JOB_STATUS_COUNT] = { 0 };
    for (int round = 0; round < 1500; round++) {
        AUTO(arena) arena = arena_new();
        struct play play = given_attempt(arena, "pytorch", round % 2 ? "learners: 4" : SERVED "evaluator: 1");
        const struct learner *learners = play.gang.learners;
        bool lost = false;
        for (int turns = 0, ready = 0; !is_over(&play); turns++) {
            cr_assert(turns < 400, "it hangs");
            int number = 1 + (int)(test_random(&seed) % 4), running = 0, storing = 0;
            struct job_change change = next_report(&learners[number - 1], number, &seed);
            if (!change.event || (change.event == ON_LOSE && lost)) /* or losses would end what hangs */
                continue;
            lost |= change.event == ON_LOSE;
            ready += change.event == ON_READY;
            cr_assert(change.event != ON_RUN || ready == 4);
            report(&play, number, change);
            for (int i = 0; i < 4; i++) {
                running += learners[i].phase == PHASE_RUNNING;
                storing += learners[i].phase == PHASE_STORING && ready == 4;
            }
            cr_assert(storing == 0 || (storing == 1 && running == 0));
        }
        outcomes[play.gang.status]++;
    }
    cr_assert(outcomes[JOB_COMPLETED] > 100 && outcomes[JOB_FAILED] > 100 && outcomes[JOB_QUEUED] > 100);
}

/* How long after its cue a learner that uses this much in each second is shown out; 1000 for never. */
static int seconds_left(bool evaluator, enum cue cue, double cpus, int64_t bytes, int busy_for)
{
    struct patience patience = { .idle_seconds = 30, .evaluator = evaluator };
    int second = 0;
    for (; second < 1000; second++) {
        int busy = MIN(second, busy_for);
        if (patience_look(&patience, cue, 5000 + second, (struct usage){ 7 + cpus * busy, 9000000 + bytes * busy }))
            break;
    }
    return second;
}

Test(patience, an_idle_learner_is_shown_out_and_a_busy_one_is_left_to_finish)
{
    cr_assert_eq(seconds_left(false, CUE_WIND_DOWN, 0.005, 300, 1000), 30);
    cr_assert_eq(seconds_left(false, CUE_WIND_DOWN, 0.05, 0, 1000), 1000);
    cr_assert_eq(seconds_left(false, CUE_WIND_DOWN, 0, 10000, 1000), 1000);
    cr_assert_eq(seconds_left(false, CUE_WIND_DOWN, 1, 0, 100), 130);
    cr_assert_eq(seconds_left(true, CUE_WIND_DOWN, 1, 0, 100), 130);
    cr_assert_eq(seconds_left(true, CUE_WIND_DOWN, 1, 0, 1000), 600);
    cr_assert_eq(seconds_left(false, CUE_LAST_CALL, 1, 0, 1000), 2);
}
