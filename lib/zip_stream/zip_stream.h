/* A zip written front to back, for sending while it is made. libzip cannot do that, since it seeks; libarchive can.
 * Entries are stored as they are: weights do not shrink, and deflating them would only slow the download. */
#pragma once

#include "base/buf.h"
#include "base/err.h"

struct zip_stream;

struct zip_stream *zip_stream_new(void);
void zip_stream_free(struct zip_stream *zip);
DEFINE_AUTO(zip_stream)

/* Each call appends the zip's next bytes to `out`. An entry must be given exactly the bytes that it announced. */
MUST_USE struct err *zip_stream_entry(struct zip_stream *zip, const char *name, int64_t bytes, int64_t modified_ms,
                                      struct buf *out);
MUST_USE struct err *zip_stream_data(struct zip_stream *zip, const void *bytes, size_t count, struct buf *out);
MUST_USE struct err *zip_stream_finish(struct zip_stream *zip, struct buf *out);
