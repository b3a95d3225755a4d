/* A thread that reads window after window of an order, in pieces, a few pieces ahead of whoever takes them. Once it has
 * been made, nothing here allocates. */
#pragma once

#include "feed/order.h"
#include "samples/samples.h"

struct loader;

/* Neighbouring slots of one window. */
struct piece {
    int64_t window, first, count;
    bool last; /* of its window */
    void **fields;
    struct err *err; /* if it could not be read; for the taker to take */
};

/* The memory that a loader takes. */
int64_t loader_bytes(const struct samples *samples, const struct order *order);
/* Borrows both; the reader of `samples` must be in place. It reads nothing until loader_seek(). */
struct loader *loader_new(const struct samples *samples, const struct order *order);
void loader_free(struct loader *loader);
DEFINE_AUTO(loader)

/* Drops what has been read, and goes on from the start of `window`. */
void loader_seek(struct loader *loader, int64_t window);
/* The next piece, which stays the next until loader_pop(). NULL if it is not ready and `wait` is false. */
struct piece *loader_peek(struct loader *loader, bool wait);
void loader_pop(struct loader *loader);
