/* A complete recipe, bound to the columns of one sheet. */
#pragma once

#include "table/recipe.h"

struct encoder;

/* Borrows the schema and `sheet`. An empty schema, with only its recipe and class names, gets its fields; any other
 * must match them. */
MUST_USE struct err *encoder_new(const struct opening *opening, const struct sheet *sheet, struct encoder **encoder);
void encoder_free(struct encoder *encoder);
DEFINE_AUTO(encoder)

/* Writes the sheet's row as the sample `index` of each field's buffer. */
MUST_USE struct err *encoder_write(struct encoder *encoder, void *const *buffers, int64_t index);
