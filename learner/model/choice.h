/* The one grammar of layers, losses and optimizers: `relu`, `dense: 100`, or `conv: {filters: 32, size: 5}`. */
#pragma once

#include "model/model.h"

/* Reads `node` as one of `forms`. A `layer` may have a `name` and an `input` among its settings. */
MUST_USE struct err *choice_read(const struct yml *node, const struct form *const *forms, bool layer,
                                 struct choice *choice);
/* The same in two steps. `given` is a map of settings, the first setting alone, or NULL. */
MUST_USE struct err *choice_read_form(const struct yml *node, const struct form *const *forms, bool layer,
                                      struct choice *choice, const struct yml **given);
MUST_USE struct err *choice_read_settings(const struct yml *given, bool layer, struct choice *choice);

/* Where setting `index` of `form` is written, or NULL. */
const struct yml *choice_setting(const struct yml *given, const struct form *form, int index);
/* Leaves `name` alone if `node` is NULL. */
MUST_USE struct err *choice_read_name(const struct yml *node, const char **name);
/* `form` with its defaults, as if it had been written at `source`. */
struct choice choice_default(const struct form *form, const struct yml *source);
