#pragma once

#include "launcher/plan.h"

/* Binds the folder `path` at the new folder `at`, in this process's mount namespace, if the plan allows it. No link is
 * followed below the operator's own folder, and what is bound is the very folder that was opened, whatever has
 * become of its path by then. A `writable` one is made if it is missing. */
MUST_USE struct err *volume_bind(const struct plan *plan, const char *path, bool writable, const char *at);
