/* Secrets that come as files, which is how compose and Kubernetes prefer to hand them over. */
#pragma once

#include "base/err.h"

/* Sets each variable that may hold a secret from the file that NAME_FILE names, if that is set. Call it before there
 * are threads. */
MUST_USE struct err *secrets_import(void);
