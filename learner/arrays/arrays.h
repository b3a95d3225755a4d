/* Data as a file for each input and one for the labels, each an array with a row for each sample. The two formats
 * differ only in name: a file is known by its header. */
#pragma once

#include "samples/format.h"

extern const struct format format_idx, format_npy;
