/* The `layers` of a model file. Blocks are unrolled as they are read, so the result is one flat list in which each
 * layer says whose outputs it reads. */
#pragma once

#include "model/model.h"

MUST_USE struct err *layers_read(struct arena *arena, const struct yml *list, struct model *model);
