/* Copies between the host and the card, in order with the kernels of the first lane. */
#pragma once

#include "cuda/card.h"

/* These three leave a failure with the card. Closing is safe after any opening, or none. */
void transfers_open(struct card *card);
void transfers_close(struct card *card);
/* Sends the small uploads that are held back. Whatever uses the card's memory calls it first. */
void transfers_flush(struct card *card);

MUST_USE struct err *transfers_upload(struct device *device, void *to, const void *from, size_t bytes);
MUST_USE struct err *transfers_download(struct device *device, void *to, const void *from, size_t bytes);
