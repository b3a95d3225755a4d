#include "store/retry.h"
#include "store/upload.h"
#include "support/support.h"

static struct err *try_open(const char *endpoint, const char *region, const char *access_key, const char *secret_key)
{
    AUTO(store) store = NULL;
    struct store_config config = {
        .endpoint = endpoint, .region = region, .access_key = access_key, .secret_key = secret_key
    };
    return store_open(&config, &store);
}

Test(open, a_malformed_endpoint_is_refused)
{
    static const char *const schemeless[] = { NULL, "", "store.test:9000", "ftp://store.test" };
    static const char *const malformed[] = { "http://",     "http://a/bucket", "http://a:",   "http://a:0",
                                             "http://a:+1", "http://a:65536",  "http://a?b",  "http://a b",
                                             "http://::1",  "http://[::1",     "http://a:1:2" };
    for (size_t i = 0; i < COUNT(schemeless); i++)
        CHECK_ERR(try_open(schemeless[i], NULL, "a", "s"), ERR_INVALID, "must start with http://");
    for (size_t i = 0; i < COUNT(malformed); i++)
        CHECK_ERR(try_open(malformed[i], NULL, "a", "s"), ERR_INVALID, "a host and perhaps a port");
}

Test(open, an_endpoint_with_a_login_is_refused_without_being_quoted)
{
    AUTO(err) err = try_open("https://me:hunter2@store.test", NULL, "a", "s");
    cr_assert(err_is(err, ERR_INVALID) && !strstr(err->message, "hunter2"));
}

Test(open, keys_and_regions_that_would_break_a_header_are_refused)
{
    CHECK_ERR(try_open("http://store.test", NULL, "a", NULL), ERR_INVALID, "secret key");
    CHECK_ERR(try_open("http://store.test", NULL, "a\r\nx: y", "s"), ERR_INVALID, "access key");
    CHECK_ERR(try_open("http://store.test", "us east", "a", "s"), ERR_INVALID, "region");
}

Test(names, bad_ones_are_refused_before_anything_is_sent)
{
    static const atomic_bool cancelled = true; /* so that a name which is let through reaches no network */
    AUTO(store) store = NULL;
    struct store_config config = {
        .endpoint = "http://store.test", .access_key = "a", .secret_key = "s", .cancel = &cancelled
    };
    CHECK_OK(store_open(&config, &store));
    char key[STORE_KEY_MAX + 2] = "";
    memset(key, 'k', STORE_KEY_MAX + 1);
    CHECK_ERR(store_delete(store, "b", key), ERR_INVALID, "longer than 1024");
    CHECK_ERR(store_delete(store, "b", key + 1), ERR_CANCELLED, "cancelled");
    CHECK_ERR(store_delete(store, "b", ""), ERR_INVALID, "empty");
    CHECK_ERR(store_get(store, "b", "a\377", -1), ERR_INVALID, "UTF-8");
    CHECK_ERR(store_put(store, "a/b", "k", -1, 0), ERR_INVALID, "no bucket's name");
    CHECK_ERR(store_ensure_bucket(store, ".."), ERR_INVALID, "no bucket's name");
    CHECK_ERR(store_ensure_bucket(store, ""), ERR_INVALID, "no bucket's name");
}

Test(parts, they_keep_to_the_limits_of_s3_up_to_its_largest_object)
{
    for (int64_t bytes = GIB * 5 * 1024; bytes > 64 * MIB; bytes = bytes * 2 / 3 + 1) {
        int64_t part = upload_part_bytes(bytes);
        cr_assert(part >= 5 * MIB && part <= 5 * GIB);
        cr_assert_leq(howmany(bytes, part), bytes <= 5000 * GIB ? 1000 : 10000);
    }
}

Test(retry, pauses_double_up_to_a_ceiling_and_vary_by_half)
{
    cr_assert_float_eq(retry_pause_seconds(1, 0), 0.05, 1e-9);
    cr_assert_float_eq(retry_pause_seconds(1, 1), 0.1, 1e-9);
    cr_assert_float_eq(retry_pause_seconds(4, 1), 0.8, 1e-9);
    cr_assert_float_eq(retry_pause_seconds(5000, 1), 5, 1e-9);
}

Test(retry, only_what_may_pass_is_retried_and_only_with_patience)
{
    struct retry patient = { .patience_seconds = 60 }, impatient = { 0 };
    AUTO(err) forbidden = err_new(ERR_FORBIDDEN, "no");
    AUTO(err) away = err_new(ERR_UNAVAILABLE, "away");
    cr_assert_not(retry_again(&patient, &forbidden));
    cr_assert_not(retry_again(&impatient, &away));
    cr_assert_str_eq(away->message, "away");
    cr_assert(retry_again(&patient, &away));
    cr_assert_null(away);
}
