/* Batch norm that no longer learns only scales and shifts each channel, which the layer before it can do for free. */
#pragma once

#include "compile/session.h"

struct folds {
    struct fold *items;
    size_t count;
};

/* Takes out of `graph` each batch norm that alone reads a convolution or a dense layer. Its values stay, to be loaded.
 */
struct folds fold_graph(struct graph *graph);
/* Once they are: rewrites the weights to match. Do so once for a session, however many of its graphs were folded. */
MUST_USE struct err *fold_weights(const struct folds *folds, const struct program *program);
