#include "served/batcher.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "served/manner.h"

#define FILLING_SECONDS_MAX 0.02 /* which only the decoding of images can take */

struct batch {
    int64_t count, room;
    double deadline;
    TAILQ_HEAD(, question) members;
};

void batcher_start(struct arena *arena, struct batcher *batcher)
{
    TAILQ_INIT(&batcher->queue);
    batcher->places = ARENA_NEW(arena, struct question *, batcher->served->predictor->batch_size);
}

struct err *batcher_check_room(const struct batcher *batcher, int64_t steps)
{
    if (batcher->questions < batcher->questions_max && batcher->steps + steps <= batcher->steps_max)
        return NULL;
    return err_new(ERR_UNAVAILABLE, "the server is overloaded: %" PRId64 " requests wait already; try again shortly",
                   batcher->questions);
}

struct err *batcher_add(struct batcher *batcher, struct question *question)
{
    TRY(batcher_check_room(batcher, question->steps));
    TAILQ_INSERT_TAIL(&batcher->queue, question, link);
    batcher->questions++;
    batcher->steps += question->steps;
    return NULL;
}

static void forget(struct batcher *batcher, const struct question *question)
{
    batcher->questions--;
    batcher->steps -= question->steps - question->answered;
}

void batcher_remove(struct batcher *batcher, struct question *question)
{
    TAILQ_REMOVE(&batcher->queue, question, link);
    forget(batcher, question);
}

static bool has_room(const struct batch *batch)
{
    return batch->count < batch->room && (batch->count == 0 || clock_seconds() < batch->deadline);
}

static void take_share(struct batcher *batcher, struct batch *batch, struct question *question, int64_t share)
{
    const struct served *served = batcher->served;
    for (; share > 0 && question->asked < question->steps && !question->err && has_room(batch); share--) {
        question->err = served->manner->ask(served, question, question->asked++, batch->count);
        if (!question->err)
            batcher->places[batch->count++] = question;
    }
}

/* A first round gives each its share, and a second hands out what the small ones have left. */
static void fill(struct batcher *batcher, struct batch *batch)
{
    bool serial = batcher->served->manner->hear;
    batch->room = predictor_fit(batcher->served->predictor, MAX(serial ? batcher->questions : batcher->steps, 1));
    int64_t share = serial ? 1 : MAX(batch->room / batcher->questions, 1);
    struct question *question;
    while ((question = TAILQ_FIRST(&batcher->queue)) && has_room(batch)) {
        TAILQ_REMOVE(&batcher->queue, question, link);
        TAILQ_INSERT_TAIL(&batch->members, question, link);
        take_share(batcher, batch, question, share);
    }
    TAILQ_FOREACH (question, &batch->members, link)
        take_share(batcher, batch, question, serial ? 0 : batch->room);
}

static struct err *take_outputs(const struct served *served, struct question *question, int64_t index)
{
    const float *outputs;
    int64_t count = shape_count(&served->predictor->output);
    TRY(predictor_outputs(served->predictor, index, &outputs));
    if (served->manner->hear)
        served->manner->hear(question, outputs);
    else
        memcpy(question->outputs + question->answered * count, outputs, count * sizeof *outputs);
    return NULL;
}

static void run(struct batcher *batcher, int64_t count)
{
    double start = clock_seconds();
    AUTO(err) fault = predictor_run(batcher->served->predictor, count);
    batcher->seconds_run += clock_seconds() - start;
    batcher->batches_run++;
    batcher->steps_run += count;
    for (int64_t i = 0; i < count; i++) {
        struct question *question = batcher->places[i];
        if (!question->err)
            question->err =
                fault ? err_new(ERR_INTERNAL, "%s", fault->message) : take_outputs(batcher->served, question, i);
        question->answered++;
        batcher->steps--;
    }
}

void batcher_run(struct batcher *batcher)
{
    if (batcher->questions == 0)
        return;
    struct batch batch = { .deadline = clock_seconds() + FILLING_SECONDS_MAX };
    TAILQ_INIT(&batch.members);
    fill(batcher, &batch);
    if (batch.count > 0)
        run(batcher, batch.count);
    for (struct question *question; (question = TAILQ_FIRST(&batch.members));) {
        TAILQ_REMOVE(&batch.members, question, link);
        if (question->err || question->answered == question->steps) {
            forget(batcher, question);
            batcher->done(question);
        } else {
            TAILQ_INSERT_TAIL(&batcher->queue, question, link);
        }
    }
}
