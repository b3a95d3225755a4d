/* Runs learners on this machine, each as an ffdl-runner that has ffdl-launcher start a runc container. */
#pragma once

#include "executor/executor.h"

/* Tries a container first: it fails if none can run, and warns if one can run only without limits. Borrows all. */
MUST_USE struct err *local_executor_open(const struct settings *settings, const char *state_folder, const char *api_url,
                                         struct executor **out);
