/* The text of an API token: a prefix by which people and scanners can tell one, and 256 random bits. */
#pragma once

#include "base/arena.h"

const char *api_token_new(struct arena *arena);
/* Whether `text`, which may be NULL, is written as one. */
bool api_token_is_one(const char *text);
/* `text` for a log, with stars for the digits of any token in it, or of half of one. */
const char *api_token_hide(struct arena *arena, const char *text);
