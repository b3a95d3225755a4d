/* The one grammar of layers, losses and optimizers: `relu`, `dense: 100`, or `conv: {filters: 32, size: 5}`. */
#pragma once

#include "model/model.h"

/* Reads `node` as one of `forms`. If it is `named`, a `name` may stand among its settings. */
MUST_USE struct err *choice_read(const struct yml *node, const struct form *const *forms, bool named,
                                 struct choice *choice);
/* `form` with its defaults, as if it had been written at `source`. */
struct choice choice_default(const struct form *form, const struct yml *source);
/* Refuses a key with nothing after it, which is more likely a slip than a wish for the default. */
MUST_USE struct err *choice_refuse_blanks(const struct yml *map);
