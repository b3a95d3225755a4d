#pragma once

#include "base/err.h"

/* runc will not start where no cgroup file system is mounted, as in a bare debootstrap, even when it is to set no
 * limit. There, this mounts one in a mount namespace for this process and its children alone; elsewhere it does
 * nothing. The process must have no other thread. */
MUST_USE struct err *cgroups_ensure_mounted(void);
