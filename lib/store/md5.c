#include "store/md5.h"

#include <nettle/base16.h>

struct md5 md5_finish(struct md5_ctx *context)
{
    uint8_t digest[MD5_DIGEST_SIZE];
    struct md5 md5 = { 0 };
    md5_digest(context, sizeof digest, digest);
    base16_encode_update(md5.hex, sizeof digest, digest);
    base64_encode_raw(md5.base64, sizeof digest, digest);
    return md5;
}
