#include "store/s3.h"
#include "support/support.h"

#include "base/text.h"

/* The keys and the moment of the worked examples in Amazon's S3 reference, whose signatures these tests expect. */
static const struct sigv4_keys example_keys = { "AKIAIOSFODNN7EXAMPLE", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY",
                                                "us-east-1", NULL };
static const time_t example_time = 1369353600;

static const char *header(const char **headers, const char *start)
{
    for (; *headers; headers++)
        if (text_starts_with(*headers, start))
            return *headers + strlen(start);
    return "(none)";
}

static struct sigv4_signed sign_example(struct arena *arena, struct sigv4_request request, const char *body)
{
    request.host = "examplebucket.s3.amazonaws.com";
    request.payload_hash = sigv4_hash(arena, body, strlen(body));
    request.time = example_time;
    return sigv4_sign(arena, &example_keys, &request);
}

static const char *signature(struct sigv4_signed request)
{
    return strrchr(header(request.headers, "authorization: "), '=') + 1;
}

Test(sigv4, a_ranged_get_is_signed_as_amazon_signs_it)
{
    AUTO(arena) arena = arena_new();
    const struct sigv4_field headers[] = { { "range", "bytes=0-9" }, { "if-match", NULL }, { 0 } };
    struct sigv4_request request = { .method = "GET", .path = "/test.txt", .headers = headers };
    cr_assert_str_eq(header(sign_example(arena, request, "").headers, "authorization: "),
                     "AWS4-HMAC-SHA256 Credential=AKIAIOSFODNN7EXAMPLE/20130524/us-east-1/s3/aws4_request, "
                     "SignedHeaders=host;range;x-amz-content-sha256;x-amz-date, "
                     "Signature=f0e8bdb87c964420e857bd35b5d6ed310bd44f0170aba48dd91039c6036bdb41");
}

Test(sigv4, a_put_has_its_path_encoded_and_its_headers_sorted)
{
    AUTO(arena) arena = arena_new();
    const struct sigv4_field headers[] = { { "x-amz-storage-class", "REDUCED_REDUNDANCY" },
                                           { "date", "Fri, 24 May 2013 00:00:00 GMT" },
                                           { 0 } };
    struct sigv4_request request = { .method = "PUT", .path = "/test$file.text", .headers = headers };
    struct sigv4_signed result = sign_example(arena, request, "Welcome to Amazon S3.");
    cr_assert_str_eq(result.target, "/test%24file.text");
    cr_assert_str_eq(signature(result), "98ad721746da40c64f1a55b78f14c238d841ea1380cd77a1b5971af0ece108bd");
}

Test(sigv4, a_query_is_sorted)
{
    AUTO(arena) arena = arena_new();
    const struct sigv4_field query[] = { { "prefix", "J" }, { "marker", NULL }, { "max-keys", "2" }, { 0 } };
    struct sigv4_signed result =
        sign_example(arena, (struct sigv4_request){ .method = "GET", .path = "/", .query = query }, "");
    cr_assert_str_eq(result.target, "/?max-keys=2&prefix=J");
    cr_assert_str_eq(signature(result), "34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7");
}

Test(sigv4, a_parameter_with_no_value_keeps_its_equals_sign)
{
    AUTO(arena) arena = arena_new();
    const struct sigv4_field query[] = { { "lifecycle", "" }, { 0 } };
    struct sigv4_signed result =
        sign_example(arena, (struct sigv4_request){ .method = "GET", .path = "/", .query = query }, "");
    cr_assert_str_eq(result.target, "/?lifecycle=");
    cr_assert_str_eq(signature(result), "fea454ca298b7da1c68078a5d1bdbfbbe0d65c699e0f91ac7a200a0136783543");
}

Test(sigv4, the_signed_host_is_the_host_that_is_sent_whatever_the_port)
{
    static const struct {
        const char *endpoint, *host, *url;
    } cases[] = {
        { "http://store.test", "store.test", "http://store.test/b/k" },
        { "http://store.test:80", "store.test", "http://store.test/b/k" },
        { "http://store.test:9000/", "store.test:9000", "http://store.test:9000/b/k" },
        { "HTTPS://Store.Test:443", "store.test", "https://store.test/b/k" },
        { "https://store.test:80", "store.test:80", "https://store.test:80/b/k" },
        { "http://[::1]", "[::1]", "http://[::1]/b/k" },
        { "http://[::1]:9000", "[::1]:9000", "http://[::1]:9000/b/k" },
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO(arena) arena = arena_new();
        AUTO(store) store = NULL;
        struct store_config config = { .endpoint = cases[i].endpoint,
                                       .access_key = example_keys.access_key,
                                       .secret_key = example_keys.secret_key };
        CHECK_OK(store_open(&config, &store));
        struct s3_request request = { .method = "GET", .bucket = "b", .key = "k" };
        struct s3_wire wire;
        CHECK_OK(s3_address(s3_of(store), &request, example_time, arena, &wire));

        struct sigv4_request expected = { .method = "GET",
                                          .host = cases[i].host,
                                          .path = "/b/k",
                                          .payload_hash = sigv4_hash(arena, "", 0),
                                          .time = example_time };
        cr_assert_str_eq(wire.url, cases[i].url);
        cr_assert_str_eq(header(wire.headers, "host: "), cases[i].host);
        cr_assert_str_eq(header(wire.headers, "authorization: "),
                         header(sigv4_sign(arena, &example_keys, &expected).headers, "authorization: "));
    }
}
