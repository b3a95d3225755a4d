#pragma once

#include "api/call.h"

/* Refuses what this platform can never run, and fills in the resources that were left out. */
MUST_USE struct err *admit(struct http_request *request, const struct yml *root, struct manifest *manifest);
