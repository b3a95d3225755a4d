/* Text as samples: the input `tokens` is a window of characters, and its labels are the character after each. Windows
 * do not overlap. The classes are the characters of the text, in the order of Unicode. */
#pragma once

#include "samples/format.h"

extern const struct format format_text;

/* The ids of the characters of `text`, in `arena`. ERR_INVALID if the schema is not of text, or lacks one of them.
 * schema_class_name() turns an id back. */
MUST_USE struct err *corpus_encode(struct arena *arena, const struct schema *schema, const char *text, int32_t **ids,
                                   size_t *count);
