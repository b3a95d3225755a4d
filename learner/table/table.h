/* CSV as samples: a row is a sample, and each input is made from a group of columns. */
#pragma once

#include "samples/format.h"

extern const struct format format_csv;
