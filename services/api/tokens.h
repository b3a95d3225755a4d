/* What the two kinds of token share. */
#pragma once

#include "base/err.h"

/* ERR_INVALID, with the rule, which does not quote the name: people give a token in its place. */
MUST_USE struct err *token_check_name(const char *name);
