#include "job/gang.h"

#include <string.h>

#include "base/text.h"

/* clang-format off */
static const struct {
    enum job_event verdict; /* if it is the first cause, and the job has tries left */
    int blame;              /* One learner's end makes others fail, and they may be heard of first. So the first cause
                             * is the ending that is least likely to follow from another, and only then the earliest. */
} endings[ENDING_COUNT] = {
    [ENDING_PEER_LOST]     = { ON_LOSE,      1 },
    [ENDING_FAILURE]       = { ON_RETRY,     2 },
    [ENDING_INTERRUPTION]  = { ON_INTERRUPT, 3 },
    [ENDING_KILLED]        = { ON_LOSE,      4 },
    [ENDING_LOST]          = { ON_LOSE,      4 },
    [ENDING_OUTAGE]        = { ON_LOSE,      4 },
    [ENDING_MISHAP]        = { ON_LOSE,      4 },
    [ENDING_OUT_OF_MEMORY] = { ON_FAIL,      5 }, /* mpirun passes such a rank's 137 on, and so seems killed itself */
    [ENDING_OVER_DISK]     = { ON_FAIL,      5 },
};
/* clang-format on */

/* What can be seen of the learners as a whole. A learner is given by its number, and 0 is none. */
struct survey {
    bool all_ready;
    bool all_ended;  /* of those whose runners are there */
    int first_there; /* whose runner has been heard from, and is not lost */
    int last_holder; /* whose own files are the next to be stored */
    int finisher;    /* whose success has done the job's work */
    int cause;       /* whose end has spoilt the attempt */
};

static struct learner *learner_of(const struct gang *gang, int number)
{
    return &gang->learners[number - 1];
}

/* COMPLETION_DEFAULT is left for a job that may be one of FfDL's, in which some learners never exit and nothing says
 * which: there any one's success will do, and the rest may finish while they are busy. */
static enum completion_rule completion_of(const struct manifest *spec)
{
    bool plain = member_roles_declared(spec) || text_equal(spec->framework, JOB_FRAMEWORK_NATIVE);
    return spec->completion ?: plain ? COMPLETION_ALL : COMPLETION_DEFAULT;
}

/* How many learners, from the first, have a say in the job's success. */
static int count_deciders(const struct manifest *spec)
{
    return completion_of(spec) == COMPLETION_CHIEF ? 1 : member_number(spec, ROLE_PS, 0) - 1;
}

static int find_finisher(const struct gang *gang)
{
    bool any_will_do = completion_of(gang->spec) == COMPLETION_DEFAULT;
    int finisher = 0;
    for (int number = 1, deciders = count_deciders(gang->spec); number <= deciders; number++) {
        const struct job_change *end = &learner_of(gang, number)->end;
        if (end->ending != ENDING_SUCCESS && !any_will_do)
            return 0;
        if (end->ending == ENDING_SUCCESS && (!finisher || end->at_ms > learner_of(gang, finisher)->end.at_ms))
            finisher = number;
    }
    return finisher;
}

/* Whether it is there only to serve those that have a say. */
static bool is_servant(const struct manifest *spec, int number)
{
    return number > count_deciders(spec) && member_of(spec, number).role != ROLE_EVALUATOR;
}

/* Whether the platform stopped it, or may have. The others may then have left off and exited with 0, as the training
 * core's do, and any of them may be the first to end. */
static bool was_cut_short(const struct job_change *end)
{
    return end->ending == ENDING_INTERRUPTION || end->ending == ENDING_OUTAGE || end->ending == ENDING_LOST ||
           (end->ending == ENDING_MISHAP && !end->exited);
}

/* Once the work is done, it is no news that those who did it have gone, and no matter how their servants exit. But the
 * disk is all the learners', and with it nearly full the results are not stored. */
static bool is_excused(const struct gang *gang, int number, int finisher)
{
    const struct job_change *end = &learner_of(gang, number)->end;
    if (!finisher || number <= count_deciders(gang->spec) || end->ending == ENDING_OVER_DISK || was_cut_short(end))
        return false;
    return end->ending == ENDING_PEER_LOST ||
           (is_servant(gang->spec, number) && end->at_ms >= learner_of(gang, finisher)->end.at_ms);
}

static bool is_more_to_blame(const struct job_change *a, const struct job_change *b)
{
    int lead = endings[a->ending].blame - endings[b->ending].blame;
    return lead > 0 || (lead == 0 && a->at_ms < b->at_ms);
}

static struct survey take_survey(const struct gang *gang)
{
    struct survey survey = { .all_ready = true, .all_ended = true, .finisher = find_finisher(gang) };
    for (int number = 1, count = member_count(gang->spec); number <= count; number++) {
        const struct learner *learner = learner_of(gang, number);
        bool there = learner->phase != PHASE_PENDING && learner->phase != PHASE_GONE;
        survey.all_ready &= learner->phase >= PHASE_READY;
        survey.all_ended &= !there || learner->phase >= PHASE_HOLDING;
        if (learner->phase == PHASE_HOLDING)
            survey.last_holder = number;
        if (there && !survey.first_there)
            survey.first_there = number;
        if (endings[learner->end.ending].blame > 0 && !is_excused(gang, number, survey.finisher) &&
            (!survey.cause || is_more_to_blame(&learner->end, &learner_of(gang, survey.cause)->end)))
            survey.cause = number;
    }
    return survey;
}

static enum cue cue_for(const struct gang *gang, const struct survey *survey, int number)
{
    if (survey->all_ended && survey->last_holder)
        return number == survey->last_holder ? CUE_HAND_IN : CUE_STOP;
    if (survey->all_ended && survey->first_there)
        return number == survey->first_there ? CUE_STORE : CUE_STOP;
    if (survey->cause) /* a peer that is missed is likely on its way out, and should get to say why */
        return learner_of(gang, survey->cause)->end.ending == ENDING_PEER_LOST ? CUE_LAST_CALL : CUE_STOP;
    if (survey->finisher)
        return is_servant(gang->spec, number) ? CUE_LAST_CALL : CUE_WIND_DOWN;
    if (survey->all_ready)
        return CUE_RUN;
    return learner_of(gang, 1)->phase == PHASE_READY ? CUE_JOIN : CUE_WAIT;
}

static const char *why_stop(struct arena *arena, const struct gang *gang, const struct survey *survey)
{
    if (survey->cause)
        return learner_of(gang, survey->cause)->end.reason;
    if (!survey->finisher)
        return NULL;
    return completion_of(gang->spec) == COMPLETION_ALL
               ? "every worker has exited with 0"
               : arena_printf(arena, "%s has exited with 0", member_name(arena, gang->spec, survey->finisher));
}

static void give_cues(struct arena *arena, struct gang *gang, const struct survey *survey)
{
    const char *why = why_stop(arena, gang, survey);
    gang->cued = ARENA_NEW(arena, bool, member_count(gang->spec));
    for (int number = 1, count = member_count(gang->spec); number <= count; number++) {
        struct learner *learner = learner_of(gang, number);
        enum cue cue = cue_for(gang, survey, number);
        if (cue > learner->cue) {
            learner->cue = cue;
            learner->why = why;
            gang->cued[number - 1] = true;
        }
    }
}

static bool is_being_stopped(const struct gang *gang)
{
    return gang->halt_requested || gang->stop;
}

static struct job_change judge_stop(struct arena *arena, const struct gang *gang, struct job_change cause)
{
    if (gang->stop == STOP_OUT_OF_TIME && !gang->halt_requested)
        return (struct job_change){
            .event = ON_FAIL,
            .ending = ENDING_OUT_OF_TIME,
            .error_code = JOB_ERROR_TIME,
            .reason = arena_printf(arena, "it reached its time limit of %s; raise `time_limit`, or resume it",
                                   quantity_duration_text(arena, gang->spec->time_limit_seconds)),
            .exited = cause.exited,
            .exit_code = cause.exit_code,
        };
    if (cause.ending != ENDING_INTERRUPTION || !cause.error_code) { /* else it tells of results that were not stored */
        cause.error_code = NULL;
        cause.reason = arena_printf(arena, "%s, so it is queued again",
                                    gang->stop ? gang->stop_reason : "the platform was stopped");
    }
    if (gang->stop == STOP_WITHDRAWN) /* 1, 2, 4 and so on up to about a minute */
        cause.pause_seconds = 1 << MIN(gang->setbacks.in_a_row[ENDING_INTERRUPTION], 6);
    cause.event = ON_INTERRUPT;
    cause.ending = ENDING_INTERRUPTION;
    return cause;
}

/* A fault of the platform's in an attempt that was being stopped anyway is not held against the job. */
static struct job_change verdict_of(struct arena *arena, const struct gang *gang, struct job_change cause, int number)
{
    const enum job_event verdict = endings[cause.ending].verdict;
    cause.learner = number;
    if (verdict == ON_INTERRUPT || (verdict == ON_LOSE && is_being_stopped(gang)))
        return judge_stop(arena, gang, cause);
    if (verdict == ON_LOSE)
        return retry_after_fault(arena, gang->spec, &gang->setbacks, cause);
    if (verdict == ON_RETRY && !gang->halt_requested && gang->stop != STOP_OUT_OF_TIME)
        return retry_after_failure(arena, gang->spec, &gang->setbacks, cause);
    cause.event = ON_FAIL;
    return cause;
}

/* What a learner held, and did not hand in, is missing from the results. Any worse news of it stays. */
static void note_unstored(struct learner *learner, const char *reason)
{
    if (reason && !learner->end.error_code) {
        learner->end.error_code = JOB_ERROR_RESULTS;
        learner->end.reason = reason;
    }
}

/* The first of those notes, in the form of an ON_DONE that tells of it; or `done` itself, if it has its own. */
static struct job_change find_unstored(const struct gang *gang, struct job_change done)
{
    for (int number = 1, count = member_count(gang->spec); number <= count && !done.reason; number++) {
        const struct learner *learner = learner_of(gang, number);
        if (learner->end.exited && text_equal(learner->end.error_code, JOB_ERROR_RESULTS)) {
            done.reason = learner->end.reason;
            done.ending = learner->phase == PHASE_GONE ? ENDING_OUTAGE : ENDING_FAILURE;
        }
    }
    return done;
}

/* `unstored` is the report of why the results are not all stored, or NULL. With it a success becomes a failure or an
 * outage, an interruption stays one, and anything else keeps its own cause. */
static struct job_change judge(struct arena *arena, const struct gang *gang, const struct survey *survey,
                               const struct job_change *unstored)
{
    struct job_change verdict = { .event = ON_SUCCEED, .exited = true };
    if (survey->cause) {
        verdict = verdict_of(arena, gang, learner_of(gang, survey->cause)->end, survey->cause);
    } else if (!survey->finisher) {
        verdict = verdict_of(arena, gang, (struct job_change){ .ending = ENDING_INTERRUPTION }, 0);
    } else if (unstored) {
        verdict.ending = unstored->ending == ENDING_OUTAGE ? ENDING_OUTAGE : ENDING_FAILURE;
        verdict.error_code = JOB_ERROR_RESULTS;
        verdict.reason = unstored->reason;
        verdict = verdict_of(arena, gang, verdict, survey->first_there);
    }
    if (unstored && verdict.event == ON_INTERRUPT) {
        verdict.error_code = JOB_ERROR_RESULTS_AFTER_HALT;
        verdict.reason = unstored->reason;
    } else if (unstored && verdict.ending == ENDING_OUT_OF_TIME) {
        verdict.reason = arena_printf(arena, "%s; and %s", verdict.reason, unstored->reason);
    }
    return verdict;
}

bool gang_goes_on(struct arena *arena, const struct gang *gang, int asker)
{
    struct gang then = *gang;
    then.learners = ARENA_NEW(arena, struct learner, member_count(gang->spec));
    memcpy(then.learners, gang->learners, member_count(gang->spec) * sizeof *then.learners);
    struct job_change *end = &learner_of(&then, asker)->end;
    end->ending = end->ending ?: ENDING_INTERRUPTION;
    const struct survey survey = take_survey(&then);
    return job_next(JOB_STORING, judge(arena, &then, &survey, NULL).event, gang->halt_requested) == JOB_QUEUED;
}

/* How `change` ends learner `number`; ENDING_NONE if it does not. */
static struct job_change end_by(struct arena *arena, const struct gang *gang, int number, struct job_change change)
{
    static const enum ending implied[JOB_EVENT_COUNT] = { [ON_SUCCEED] = ENDING_SUCCESS,
                                                          [ON_FAIL] = ENDING_FAILURE,
                                                          [ON_INTERRUPT] = ENDING_INTERRUPTION,
                                                          [ON_LOSE] = ENDING_LOST };
    if (change.event == ON_LOSE && is_being_stopped(gang) && learner_of(gang, number)->phase == PHASE_PENDING)
        return (struct job_change){ .ending = ENDING_INTERRUPTION, .at_ms = change.at_ms }; /* it was never started */
    if (change.event == ON_LOSE && change.ending)                                           /* its executor knows why */
        return change;
    if (change.event != ON_END && change.event != ON_HOLD && !(change.event == ON_FAIL && change.ending))
        change.ending = implied[change.event];
    if (change.event == ON_LOSE)
        change.reason = member_count(gang->spec) == 1
                            ? "its runner was lost"
                            : arena_printf(arena, "the runner of %s was lost", member_name(arena, gang->spec, number));
    return change;
}

struct err *gang_apply(struct arena *arena, struct gang *gang, int number, const struct job_change *change,
                       struct job_change *for_job)
{
    struct learner *learner = learner_of(gang, number);
    enum phase phase = phase_next(learner->phase, change->event);
    if (phase == PHASE_NONE)
        return err_new(ERR_CONFLICT, "learner %d is %s, which refuses '%s'", number, phase_name(learner->phase),
                       job_event_name(change->event));
    const struct job_change end = end_by(arena, gang, number, *change);
    if (learner->phase == PHASE_HOLDING && (phase == PHASE_ENDED || phase == PHASE_GONE))
        note_unstored(learner, end.reason);
    learner->phase = phase;
    if (end.ending && !learner->end.ending)
        learner->end = end;
    const struct survey survey = take_survey(gang);
    give_cues(arena, gang, &survey);

    *for_job = (struct job_change){ 0 };
    const struct job_change unstored =
        find_unstored(gang, change->event == ON_DONE ? *change : (struct job_change){ 0 });
    if (phase == PHASE_DONE)
        *for_job = judge(arena, gang, &survey, unstored.reason ? &unstored : NULL);
    else if (phase == PHASE_GONE && !survey.first_there) /* whatever else has happened, nobody is left to store it */
        *for_job = verdict_of(arena, gang, end, number);
    else if (phase != PHASE_GONE && job_next(gang->status, change->event, gang->halt_requested))
        for_job->event = change->event;
    return NULL;
}
