/* What a store's refusals mean. ERR_UNAVAILABLE is the kind that is retried. */
#include <string.h>

#include "base/text.h"
#include "store/s3.h"

enum { QUOTED_MAX = 200 }; /* bytes of the store's own words */

static const struct known_code {
    const char *code;
    enum err_kind kind;
    const char *meaning;
} known_codes[] = {
    { "NoSuchBucket", ERR_NOT_FOUND, "there is no such bucket" },
    { "NoSuchKey", ERR_NOT_FOUND, "there is no such object" },
    { "InvalidAccessKeyId", ERR_FORBIDDEN, "the store does not know the access key; check it" },
    /* Swift says this of an unknown access key too. */
    { "SignatureDoesNotMatch", ERR_FORBIDDEN, "the secret key is wrong for this access key; check both" },
    { "AccessDenied", ERR_FORBIDDEN, "these keys are not allowed to; check the bucket's permissions" },
    { "ExpiredToken", ERR_FORBIDDEN, "the keys have expired; get new ones" },
    { "RequestTimeTooSkewed", ERR_FORBIDDEN, "this machine's clock and the store's differ too much; set them right" },
    { "InvalidBucketName", ERR_INVALID, "the store does not allow that name for a bucket; choose another" },
    { "PermanentRedirect", ERR_INVALID, "the bucket is in another region; use that region and its endpoint" },
    { "NoSuchUpload", ERR_CONFLICT, "the store has dropped the upload" },
    { "RequestTimeout", ERR_UNAVAILABLE, "the store tired of waiting for the request" },
    { "IncompleteBody", ERR_UNAVAILABLE, "the store did not get the whole request" },
    { "OperationAborted", ERR_UNAVAILABLE, "the store is busy with another change to the same thing" },
};

static enum err_kind kind_of_status(int status)
{
    switch (status) {
    case 401:
    case 403:
        return ERR_FORBIDDEN;
    case 404:
        return ERR_NOT_FOUND;
    case 412: /* If-Match */
    case 416: /* Range */
        return ERR_CONFLICT;
    case 408:
    case 429:
        return ERR_UNAVAILABLE;
    case 501:
        return ERR_INVALID;
    default:
        return status >= 500 || status / 100 == 2 ? ERR_UNAVAILABLE : ERR_INVALID;
    }
}

/* The access key is kept out too, as it is the secret of someone who has swapped the two. */
static const char *quote(struct arena *arena, const struct store_config *config, const char *words)
{
    if (!words || strstr(words, config->secret_key) || strstr(words, config->access_key))
        return "";
    return text_printable(arena, arena_copy(arena, words, strnlen(words, QUOTED_MAX)));
}

struct err *s3_refusal(const struct store_config *config, int status, const struct xml *document)
{
    AUTO(arena) scratch = arena_new();
    const char *code = xml_text(document, "Code"), *region = quote(scratch, config, xml_text(document, "Region"));
    if (*region && !text_equal(region, config->region))
        return err_new(ERR_INVALID, "the region is %s, not %s; set it so", region, config->region);
    for (const struct known_code *known = known_codes; known < known_codes + COUNT(known_codes); known++)
        if (text_equal(code, known->code))
            return err_new(known->kind, "%s", known->meaning);
    enum err_kind kind = kind_of_status(status);
    if (kind == ERR_CONFLICT)
        return err_new(kind, status == 412 ? "the object has changed" : "the object is too short");
    if (!document && kind != ERR_UNAVAILABLE && kind != ERR_FORBIDDEN)
        return err_new(ERR_INVALID, "the reply, HTTP %d, is not an S3 store's; check the endpoint", status);
    const char *name = quote(scratch, config, code), *message = quote(scratch, config, xml_text(document, "Message"));
    return err_new(kind, "the store answered HTTP %d%s%s%s%s", status, *name ? " " : "", name, *message ? ": " : "",
                   message);
}
