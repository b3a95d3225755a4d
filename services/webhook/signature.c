#include "webhook/signature.h"

#include <inttypes.h>
#include <sodium.h>
#include <string.h>

#include "base/text.h"

#define SECRET_PREFIX "whsec_"

struct key {
    unsigned char bytes[SIGNATURE_SECRET_MAX];
    size_t length; /* 0 if the secret is malformed */
};

static struct key key_of(const char *secret)
{
    struct key key = { .length = strlen(secret) };
    if (key.length > sizeof key.bytes)
        key.length = 0;
    else if (!text_starts_with(secret, SECRET_PREFIX))
        memcpy(key.bytes, secret, key.length);
    else if (sodium_base642bin(key.bytes, sizeof key.bytes, secret + strlen(SECRET_PREFIX),
                               key.length - strlen(SECRET_PREFIX), NULL, &key.length, NULL,
                               sodium_base64_VARIANT_ORIGINAL) != 0)
        return (struct key){ 0 };
    return key;
}

static const char *in_base64(struct arena *arena, const char *prefix, const unsigned char *bytes, size_t count)
{
    size_t room = sodium_base64_ENCODED_LEN(count, sodium_base64_VARIANT_ORIGINAL);
    return arena_printf(
        arena, "%s%s", prefix,
        sodium_bin2base64(arena_alloc(arena, room, 1), room, bytes, count, sodium_base64_VARIANT_ORIGINAL));
}

const char *signature_new_secret(struct arena *arena)
{
    unsigned char key[crypto_auth_hmacsha256_KEYBYTES];
    crypto_auth_hmacsha256_keygen(key);
    return in_base64(arena, SECRET_PREFIX, key, sizeof key);
}

struct err *signature_check_secret(const char *secret)
{
    if (key_of(secret).length >= SIGNATURE_SECRET_MIN)
        return NULL;
    return err_new(ERR_INVALID,
                   "`secret` must have %d to %d bytes, and be Base64 after any " SECRET_PREFIX
                   "; or leave it out, and one is made",
                   SIGNATURE_SECRET_MIN, SIGNATURE_SECRET_MAX);
}

const char *signature_make(struct arena *arena, const char *secret, const char *id, int64_t epoch_seconds,
                           const char *body)
{
    struct key key = key_of(secret);
    const char *head = arena_printf(arena, "%s.%" PRId64 ".", id, epoch_seconds);
    unsigned char mac[crypto_auth_hmacsha256_BYTES];
    crypto_auth_hmacsha256_state state;
    crypto_auth_hmacsha256_init(&state, key.bytes, key.length);
    crypto_auth_hmacsha256_update(&state, (const unsigned char *)head, strlen(head));
    crypto_auth_hmacsha256_update(&state, (const unsigned char *)body, strlen(body));
    crypto_auth_hmacsha256_final(&state, mac);
    return in_base64(arena, "v1,", mac, sizeof mac);
}
