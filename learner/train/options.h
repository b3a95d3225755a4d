/* What train_flags and the environment say, with their defaults. */
#pragma once

#include "model/model.h"

const char *options_data_folder(void);
const char *options_out_folder(void);
/* Reads the model file, and applies the flags to it. */
MUST_USE struct err *options_load_model(struct arena *arena, const char *path, struct model *model);
