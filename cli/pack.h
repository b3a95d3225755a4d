#pragma once

#include "base/err.h"

/* Zips what walk_folder finds in `folder`, less what its ignore files name, into a file with no name. */
MUST_USE struct err *pack_folder(const char *folder, int *zip);
