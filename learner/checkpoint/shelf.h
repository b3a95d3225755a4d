/* The checkpoints of one run: the files checkpoint-STEP.safetensors of a folder, of which the last two are kept. The
 * caller sees to it that no other process uses the folder. */
#pragma once

#include <stdio.h>

#include "checkpoint/checkpoint.h"

struct shelf {
    const char *folder;
    int64_t newest; /* the step of the whole checkpoint that was last found or saved, or 0 */
};

/* Opens the newest that is whole, with a warning for each damaged one that it passes over. Gives NULL if the folder
 * has none at all, and ERR_INVALID, with the cure, if all are damaged. */
MUST_USE struct err *shelf_find(struct shelf *shelf, FILE *log, struct checkpoint **checkpoint);
/* Once the new one is safely saved, removes all others but the one before. Fails as checkpoint_write() does. */
MUST_USE struct err *shelf_save(struct shelf *shelf, int64_t step, const struct checkpoint_parts *parts,
                                const json_t *notes);
/* The highest step that the files' names give, whether or not they are whole. 0 if there is none, or no folder. */
int64_t shelf_last_step(const struct shelf *shelf);
char *shelf_path(struct arena *arena, const struct shelf *shelf, int64_t step);
