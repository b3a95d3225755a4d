/* Where libyaml and the files that people write do not meet. */
#pragma once

#include <yaml.h>

#include "base/arena.h"
#include "base/err.h"

/* The parser's error, with its line and the likeliest cure. */
MUST_USE struct err *syntax_refuse(const yaml_parser_t *parser, const char *file, const char *text, size_t length);

/* JSON escapes a character such as an emoji as two surrogates, which YAML forbids. If `text` is a JSON object, gives
 * it with YAML's own escape in their place, and its new length; else gives `text`. */
const char *syntax_join_surrogates(struct arena *arena, const char *text, size_t *length);
