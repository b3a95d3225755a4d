#pragma once

#include "base/err.h"

enum { PACK_DEPTH_MAX = 64 };

/* Zips all that is in `folder` into a file with no name. Entries are named from the folder, however its path is
 * spelt. Links are followed, since their targets will not be there on the server; one that leads nowhere or back up
 * to a folder above it is left out, with a warning. */
MUST_USE struct err *pack_folder(const char *folder, int *zip);
