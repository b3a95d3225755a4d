/* Saves the parameters of a graph in the safetensors format, with PyTorch's names and layouts. */
#pragma once

#include "base/err.h"
#include "graph/graph.h"

/* Copies a parameter, in the graph's own layout, to the host. */
typedef struct err *safetensors_source(const void *context, const struct value *parameter, void *to);

/* The host memory that saving takes, to within a header. */
size_t safetensors_memory(const struct graph *graph);
/* A crash leaves either the old file or the new. Equal parameters give equal bytes. */
MUST_USE struct err *safetensors_save(const char *path, const struct graph *graph, safetensors_source *source,
                                      const void *context);
