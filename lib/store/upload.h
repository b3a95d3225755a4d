/* Sending a stretch of a file so that the store can refuse it if it arrives damaged. */
#pragma once

#include "store/md5.h"
#include "store/wire.h"

#define UPLOAD_WHOLE_MAX (64 * MIB) /* a larger object goes in parts, where it can */
#define UPLOAD_PIECE_MAX (5 * GIB)  /* what Amazon and Swift take in one request */

/* A whole object, or a part of one. */
struct piece {
    struct http_body body; /* of a file */
    struct md5 md5;
};

/* The size of each part, but the last, of an object of this size. */
int64_t upload_part_bytes(int64_t bytes);
/* The part that starts at `offset`, in an object that is the first `bytes` of the file. */
struct piece upload_part(int fd, int64_t bytes, int64_t offset);

/* One try, which tells the store the MD5 and ends with upload_confirm(). */
typedef struct err *piece_sender(void *context, const struct piece *piece);
/* Fills in the MD5 and sends the piece, with retries. ERR_CONFLICT if the file is seen to change. */
MUST_USE struct err *upload_piece(struct store *store, struct piece *piece, piece_sender *send, void *context);
/* Holds the ETag of the latest reply against the piece, as not every store checks the MD5 that it is told. */
MUST_USE struct err *upload_confirm(struct store *store, const struct piece *piece);
/* The error for a piece that the store found damaged, which is retried. */
MUST_USE struct err *upload_damaged(void);
