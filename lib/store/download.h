/* Reads that outlast broken connections, and never give a mixture of two versions or a damaged object. */
#pragma once

#include "store/span.h"

/* Delivers the rest of the span. ERR_CONFLICT if the object changes, or ends before the span does. */
MUST_USE struct err *download_span(struct store_span *span);
/* As store_get or, unless `listed` is NULL, as store_get_listed. */
MUST_USE struct err *download_object(struct store *store, const char *bucket, const char *key,
                                     const struct store_object *listed, int fd);
