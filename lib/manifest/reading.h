/* Shared by the files that read a manifest's parts. Each function adds what is wrong to the findings, and lets the
 * reading go on. Each takes a NULL node, which stands for a field that was left out. */
#pragma once

#include "manifest/manifest.h"

struct reading {
    struct arena *arena;
    struct findings *findings;
    struct variables given;
};

/* Whether the node is there, and of that kind. */
bool reading_is(const struct reading *reading, const struct yml *node, enum yml_kind kind);
/* findings_check, for the verdict on a node that should hold a number. */
void reading_check_number(const struct reading *reading, const struct yml *node, struct err *err);
/* Whether it is a map. Warns of each unknown or repeated key. */
bool reading_keys(const struct reading *reading, const struct yml *map, const char *const *known);
/* The items of a map whose keys are the user's to choose, up to a NULL. Of a repeated key only the last is there. */
const struct yml *const *reading_items(const struct reading *reading, const struct yml *map, size_t count_max);
/* A value of `map`, or NULL if it is missing or blank. */
const struct yml *reading_require(const struct reading *reading, const struct yml *map, const char *key,
                                  const char *example);
/* NULL if it is left out or at fault. */
const char *reading_text(const struct reading *reading, const struct yml *node, size_t bytes_max);

/* substitute.c: the same, with each ${NAME} replaced. The result may be a secret, so no message may quote it. */
const char *reading_filled_text(const struct reading *reading, const struct yml *node, size_t bytes_max);

/* variables.c */
/* How many bytes at the start of `text` make a name that bash takes for a variable's. */
size_t variable_name_length(const char *text);
bool variable_is_the_platforms(const char *name);
/* Refuses a name that no variable may have, or that one of `env`, which are `taken`, has. */
MUST_USE struct err *variable_check_name(struct variables taken, const char *name);
/* A number that would not survive being one, such as 007 or a seed of 30 digits, is a text. */
enum value_type variable_type_of(const struct yml *node);
/* NULL if the node is no single value. */
const char *reading_hyperparam(const struct reading *reading, const struct yml *node);

/* dimensions.c. These and the next need all the rest of the manifest to have been read. */
struct space reading_space(const struct reading *reading, const struct yml *node, const struct manifest *manifest);
/* Refuses, at `node`, a variable that a sweep could not pass to the command. */
void reading_check_setting(const struct reading *reading, const struct yml *node, const char *name,
                           const struct manifest *manifest);
void reading_sweep(const struct reading *reading, const struct yml *root, struct manifest *manifest);

const char *reading_command(const struct reading *reading, const struct yml *node);
/* The learners of every role and their resources, but not their `env`, which the next reads. The framework's command
 * must have been read. */
void reading_roles(const struct reading *reading, const struct yml *root, struct manifest *manifest);
void reading_variables(const struct reading *reading, const struct yml *root, struct manifest *manifest);
void reading_stores(const struct reading *reading, const struct yml *list, struct manifest *manifest);
void reading_connection(const struct reading *reading, const struct yml *store_node, struct data_store *store);
void reading_metrics(const struct reading *reading, const struct yml *block, struct evaluation_metrics *metrics);
/* "a/b/" for "/a//b", and "" for a path of no names. NULL if one of its names is "." or "..". */
const char *path_as_prefix(struct arena *arena, const char *path);
