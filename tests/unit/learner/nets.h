/* Small models for tests, and the plainest possible way to run a graph. */
#pragma once

#include "model/model.h"
#include "support/support.h"

#define DATA_YAML "data: {train: {images: xs, labels: ys}, test: {images: xs, labels: ys}}\n"

MUST_USE struct err *parse_model(struct arena *arena, const char *text, struct model *model);

enum { NET_TABLE_ROWS = 11 };

/* A whole training step on random bytes. */
struct net {
    const char *text; /* for messages */
    struct graph *graph;
    struct value *images, *labels, *rows, *samples, *step, *learning_rate, *loss;
    struct value *x, *y; /* a batch of the images and of the labels */
};

/* `text` is a model file without its `data`. */
struct net net_new(struct arena *arena, const char *text, struct shape sample, bool simplify);
/* `sketch` has a letter for each layer: see sketch.c. What it leaves open is chosen by `number`. */
struct net net_sketch(struct arena *arena, const char *sketch, struct shape sample, int64_t batch, int number,
                      bool simplify);
/* Net `number` of an endless series with awkward sizes, which in every NET_KINDS covers each way to chain the layers.
 */
struct net net_awkward(struct arena *arena, int number, bool simplify);
enum { NET_KINDS = 19 };
/* One of the ops that only imported models have, applied to images; and an endless series of nets with each in turn. */
struct value *general_op(struct graph *graph, struct value *x, int number);
struct net net_general(struct arena *arena, int number);
enum { GENERAL_OPS = 20 };

/* The inputs of a net, and all that follows its loss. If there are `ids`, each is a sample's element, with a label. */
struct net net_begin(struct arena *arena, const char *text, struct shape sample, int64_t batch, int64_t ids);
void net_finish(const struct net *net, const struct form *optimizer, const double *settings, double clip_norm,
                bool simplify);

/* Every value of a graph in an allocation of its own, where AddressSanitizer sees any overrun. */
struct plain {
    const struct graph *graph;
    void **data; /* by the value's index */
};

/* Lasting floats start at random within their range. */
struct plain plain_new(struct arena *arena, const struct graph *graph, uint64_t *seed);
/* Random data, and a batch whose last row may only pad. */
void plain_feed(const struct plain *plain, const struct net *net, int64_t step, uint64_t *seed);
struct operands plain_operands(const struct plain *plain, const struct node *node);
void plain_run_node(const struct plain *plain, const struct node *node);
void plain_run(const struct plain *plain);

/* Floats may differ by `tolerance` times the largest of `expected`; other types must be equal. */
void check_close(const struct value *value, const void *got, const void *expected, double tolerance, const char *where);
/* The same, with the largest taken to be at least `least`: for a result whose terms may all cancel. */
void check_close_above(const struct value *value, const void *got, const void *expected, double tolerance, double least,
                       const char *where);

/* The CPU, made to use all its threads on however little work. */
struct device *eager_cpu(int threads, const char *simd);

/* Writes an idx file of `shape` into test_folder(), with random bytes below `limit`. */
const char *write_idx(struct arena *arena, const char *name, struct shape shape, int limit);
