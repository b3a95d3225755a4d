#pragma once

#include "api/call.h"

/* What the leading scheduler has said that it can run; until one has, what this API's own configuration names. */
MUST_USE struct err *api_offer(struct http_request *request, const struct offer **offer);
