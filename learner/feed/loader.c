#include "feed/loader.h"

#include "base/thread.h"

enum { PIECES = 4 };
#define PIECE_BYTES (512 * KIB)

struct loader {
    struct arena *arena;
    const struct samples *samples;
    const struct order *order;
    pthread_t thread;
    struct piece ring[PIECES];

    pthread_mutex_t lock; /* for all below */
    pthread_cond_t changed;
    int64_t filled, taken; /* pieces, ever */
    int64_t window, slot;  /* of the next piece to fill */
    bool wanted, reading, quit;
};

/* At least a batch, so that the ring is never all that a step could have had read while it ran. */
static int64_t piece_samples(const struct samples *samples, const struct order *order)
{
    return MIN(order->window, MAX(order->batch_size, PIECE_BYTES / samples_bytes(samples)));
}

int64_t loader_bytes(const struct samples *samples, const struct order *order)
{
    return PIECES * piece_samples(samples, order) * samples_bytes(samples);
}

static struct err *read_piece(const struct loader *loader, const struct piece *piece)
{
    struct window window = order_window(loader->order, piece->window);
    for (int64_t done = 0, run; done < piece->count; done += run) {
        void *to[SCHEMA_FIELDS_MAX];
        int64_t sample = order_sample(loader->order, &window, piece->first + done, &run);
        run = MIN(run, piece->count - done);
        samples_point(loader->samples, piece->fields, done, to);
        TRY(samples_read(loader->samples, sample, run, to));
    }
    return NULL;
}

/* Called with the lock, which it lets go of while it reads. */
static void fill_next(struct loader *loader)
{
    struct piece *piece = &loader->ring[loader->filled % PIECES];
    int64_t left = order_window(loader->order, loader->window).count - loader->slot;
    int64_t count = MIN(left, piece_samples(loader->samples, loader->order));
    err_cleanup(&piece->err);
    *piece = (struct piece){ loader->window, loader->slot, count, count == left, piece->fields, NULL };
    loader->window += piece->last;
    loader->slot = piece->last ? 0 : loader->slot + count;

    loader->reading = true;
    pthread_mutex_unlock(&loader->lock);
    piece->err = read_piece(loader, piece);
    pthread_mutex_lock(&loader->lock);
    loader->reading = false;
    loader->filled++;
    pthread_cond_broadcast(&loader->changed);
}

static void *run(void *argument)
{
    struct loader *loader = argument;
    pthread_mutex_lock(&loader->lock);
    while (!loader->quit)
        if (loader->wanted && loader->filled - loader->taken < PIECES)
            fill_next(loader);
        else
            pthread_cond_wait(&loader->changed, &loader->lock);
    pthread_mutex_unlock(&loader->lock);
    return NULL;
}

struct loader *loader_new(const struct samples *samples, const struct order *order)
{
    struct arena *arena = arena_new();
    struct loader *loader = ARENA_NEW(arena, struct loader, 1);
    *loader = (struct loader){
        arena, samples, order, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER,
    };
    for (size_t i = 0; i < PIECES; i++)
        loader->ring[i].fields = samples_new_buffers(arena, samples, piece_samples(samples, order));
    loader->thread = thread_start(run, loader);
    return loader;
}

static void wake_and_unlock(struct loader *loader)
{
    pthread_cond_broadcast(&loader->changed);
    pthread_mutex_unlock(&loader->lock);
}

void loader_free(struct loader *loader)
{
    pthread_mutex_lock(&loader->lock);
    loader->quit = true;
    wake_and_unlock(loader);
    pthread_join(loader->thread, NULL);
    for (size_t i = 0; i < PIECES; i++)
        err_cleanup(&loader->ring[i].err);
    arena_free(loader->arena);
}

void loader_seek(struct loader *loader, int64_t window)
{
    pthread_mutex_lock(&loader->lock);
    loader->wanted = false;
    while (loader->reading)
        pthread_cond_wait(&loader->changed, &loader->lock);
    loader->taken = loader->filled;
    loader->window = window;
    loader->slot = 0;
    loader->wanted = true;
    wake_and_unlock(loader);
}

struct piece *loader_peek(struct loader *loader, bool wait)
{
    pthread_mutex_lock(&loader->lock);
    while (wait && loader->filled == loader->taken)
        pthread_cond_wait(&loader->changed, &loader->lock);
    struct piece *piece = loader->filled > loader->taken ? &loader->ring[loader->taken % PIECES] : NULL;
    pthread_mutex_unlock(&loader->lock);
    return piece;
}

void loader_pop(struct loader *loader)
{
    pthread_mutex_lock(&loader->lock);
    loader->taken++;
    wake_and_unlock(loader);
}
