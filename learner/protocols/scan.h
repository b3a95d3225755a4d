/* A reader of JSON for requests, which are mostly numbers. With Jansson, reading those of one small image takes many
 * times longer than the model does. */
#pragma once

#include "served/item.h"

/* `text` has a NUL after its `length` bytes. Strings are unescaped in it, and the items point there. Beyond JSON, it
 * takes a byte-order mark, and NaN and Infinity as Python writes them. ERR_INVALID says where the fault is. */
MUST_USE struct err *scan_json(struct arena *arena, char *text, size_t length, size_t items_max, struct item **root);
