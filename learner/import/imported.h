/* An ONNX file as a model: read and checked once, and then built into any number of graphs. docs/onnx.md says what is
 * covered. Every refusal is an ERR_INVALID that names the file and the cause, but ERR_NOT_FOUND if there is no file. */
#pragma once

#include <stdio.h>

#include "compile/session.h"

enum {
    IMPORTED_INPUTS_MAX = 16,
    IMPORTED_FOLDED_MAX = 1 << 26, /* numbers that are worked out from constants, for one graph */
    IMPORTED_READS_MAX = 1 << 30,  /* numbers in the constants that its nodes read, counted for each node */
};

struct imported;

/* It lives in `arena`, with all its weights, and must outlive the graphs and sessions that are made from it. */
MUST_USE struct err *imported_open(struct arena *arena, const char *path, const struct imported **file);

/* Of all that it holds, and the same for a copy that imported_copy() made. */
uint32_t imported_checksum(const struct imported *file);
/* Whether it was read from the file that is now at `path`. */
bool imported_is_at(const struct imported *file, const char *path);
/* The memory that it takes. */
int64_t imported_bytes(const struct imported *file);
/* The operator that gives its output, such as "Softmax". */
const char *imported_last_operator(const struct imported *file);
/* A line of what it is, and a warning for each thing that its export seems to have lost. */
void imported_print(const struct imported *file, FILE *log);

#define IMPORTED_ALL "all" /* as the name of a module */

/* How a model is to differ from the file's. */
struct imported_changes {
    bool new_weights;                            /* for all that is not frozen */
    const char *const *freeze, *const *unfreeze; /* modules or their tensors, each list NULL or ended by it */
    int64_t head_units;                          /* of a new last layer, which is never frozen; or 0 */
};

/* Refuses a name that would freeze nothing. */
MUST_USE struct err *imported_check_module(const struct imported *file, const char *module);

struct imported_input {
    const char *name;
    struct value *value; /* floats, of which images have their channels last; or i32 with `ids` set */
};

struct imported_batch {
    const struct imported_input *inputs; /* taken by name if the file has those names, and else in order */
    size_t n_inputs;
    struct value *step, *samples; /* as in struct layer; NULL unless the graph trains */
    uint64_t seed;
    bool as_in_file; /* the inputs have the file's own layouts instead */
};

/* Applies the file to a batch of any size. The graph's saved values are then the module's tensors, by their own names
 * and in their own layouts, and session_reserve() gives them their starts. */
MUST_USE struct err *imported_build(const struct imported *file, const struct imported_changes *changes,
                                    struct graph *graph, const struct imported_batch *batch, struct value **output);

/* Writes all of it as one file. */
MUST_USE struct err *imported_copy(const struct imported *file, const char *path);
/* The same for other runtimes: with no dropout, with running statistics, and with the weights that `program` has now,
 * whose `graph` was built from the file. `schema` becomes its metadata. */
MUST_USE struct err *imported_save(const struct imported *file, const struct graph *graph,
                                   const struct program *program, const char *schema, const char *path);

/* An input or the output, as the file names it and lays it out. */
struct imported_port {
    const char *name;
    struct shape shape; /* of one sample */
    int64_t ids;        /* 0 for floats; else it holds ids, from 0 and below this */
};

struct imported_ports {
    struct imported_port inputs[IMPORTED_INPUTS_MAX], output;
    size_t n_inputs;
};

/* For a file that is used with no data to give its inputs their sizes. Finds whatever imported_infer() would refuse. */
MUST_USE struct err *imported_ports(const struct imported *file, struct imported_ports *ports);
/* Applies the file, with no dropout and with its running statistics, to `inputs`: a batch of any one size for each
 * port, of f32 or of i32 ids. `output` is a temporary of floats. session_reserve() gives the graph its weights. */
MUST_USE struct err *imported_infer(const struct imported *file, struct graph *graph, struct value *const *inputs,
                                    struct value **output);
