/* MD5, by which both kinds of store detect damage. It is no defence against malice. */
#pragma once

#include <nettle/base64.h>
#include <nettle/md5.h>

struct md5 {
    char hex[2 * MD5_DIGEST_SIZE + 1];                          /* as in an ETag */
    char base64[BASE64_ENCODE_RAW_LENGTH(MD5_DIGEST_SIZE) + 1]; /* as in Content-MD5 */
};

struct md5 md5_finish(struct md5_ctx *context);
