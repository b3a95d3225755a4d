#include "base/clock.h"
#include "store/retry.h"
#include "store/s3.h"
#include "store/swift.h"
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

static struct err *open_as(enum store_protocol protocol, const char *endpoint, struct store_config config,
                           struct store **store)
{
    static const atomic_bool cancelled = true; /* so that nothing reaches a network */
    config.protocol = protocol;
    config.endpoint = endpoint;
    config.access_key = "a";
    config.secret_key = config.secret_key ?: "s";
    config.cancel = &cancelled;
    return store_open(&config, store);
}

Test(addressing, auto_puts_the_bucket_in_the_host_only_where_that_is_sure_to_work)
{
    static const struct {
        enum store_addressing addressing;
        const char *endpoint, *bucket, *url;
    } cases[] = {
        { STORE_ADDRESS_AUTO, "https://s3.amazonaws.com", "data-1", "https://data-1.s3.amazonaws.com/k" },
        { STORE_ADDRESS_AUTO, "https://s3.amazonaws.com", "a.b.c", "https://s3.amazonaws.com/a.b.c/k" },
        { STORE_ADDRESS_AUTO, "https://s3.amazonaws.com", "tf_data", "https://s3.amazonaws.com/tf_data/k" },
        { STORE_ADDRESS_AUTO, "https://s3.amazonaws.com.test", "data", "https://s3.amazonaws.com.test/data/k" },
        { STORE_ADDRESS_AUTO, "http://s3.svc.cluster.local", "data", "http://s3.svc.cluster.local/data/k" },
        { STORE_ADDRESS_PATH, "https://s3.amazonaws.com", "data", "https://s3.amazonaws.com/data/k" },
        { STORE_ADDRESS_HOST, "http://store.test:9000", "a.b", "http://a.b.store.test:9000/k" },
        { STORE_ADDRESS_HOST, "http://store.test", NULL, "http://store.test/" },
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO(arena) arena = arena_new();
        AUTO(store) store = NULL;
        CHECK_OK(open_as(STORE_SPEAKS_S3, cases[i].endpoint, (struct store_config){ .addressing = cases[i].addressing },
                         &store));
        struct s3_request request = { .method = "GET", .bucket = cases[i].bucket, .key = cases[i].bucket ? "k" : NULL };
        struct s3_wire wire;
        CHECK_OK(s3_address(s3_of(store), &request, 0, arena, &wire));
        cr_assert_str_eq(wire.url, cases[i].url);
    }
}

Test(addressing, what_cannot_be_a_host_is_refused)
{
    AUTO(store) store = NULL;
    struct store_config config = { .addressing = STORE_ADDRESS_HOST };
    CHECK_ERR(open_as(STORE_SPEAKS_S3, "http://10.0.0.1:9000", config, &store), ERR_INVALID, "use path addressing");
    CHECK_OK(open_as(STORE_SPEAKS_S3, "http://store.test", config, &store));
    CHECK_ERR(store_delete(store, "tf_data", "k"), ERR_INVALID, "use path addressing");
}

Test(region, it_is_read_from_amazons_hosts_and_only_those_change_with_it)
{
    static const char *const cases[][3] = {
        { "s3.amazonaws.com", "given", "s3.new-1.amazonaws.com" },
        { "s3.eu-west-1.amazonaws.com", "eu-west-1", "s3.new-1.amazonaws.com" },
        { "s3-us-west-2.amazonaws.com", "us-west-2", "s3.new-1.amazonaws.com" },
        { "s3.cn-north-1.amazonaws.com.cn", "cn-north-1", "s3.new-1.amazonaws.com.cn" },
        { "s3-accelerate.amazonaws.com", "given", "s3-accelerate.amazonaws.com" },
        { "s3-fips.us-east-1.amazonaws.com", "given", "s3-fips.us-east-1.amazonaws.com" },
        { "s3.eu-west-1.example.com", "given", "s3.eu-west-1.example.com" },
    };
    AUTO(arena) arena = arena_new();
    for (size_t i = 0; i < COUNT(cases); i++) {
        cr_assert_str_eq(s3_first_place(arena, cases[i][0], "given").region, cases[i][1]);
        cr_assert_str_eq(s3_place_in(arena, cases[i][0], "new-1").host, cases[i][2]);
    }
}

Test(deadline, it_can_be_set_after_opening)
{
    AUTO(store) store = NULL;
    struct store_config config = { .endpoint = "http://store.test", .access_key = "a", .secret_key = "s" };
    CHECK_OK(store_open(&config, &store));
    store_set_deadline(store, clock_seconds());
    CHECK_ERR(store_delete(store, "bucket", "k"), ERR_UNAVAILABLE, "the time for it has run out");
}

Test(libs3, what_it_would_get_wrong_is_refused)
{
    AUTO(store) store = NULL;
    struct store_config plain = { 0 }, temporary = { .session_token = "t" };
    CHECK_ERR(open_as(STORE_SPEAKS_S3_V2, "https://store.test", plain, &store), ERR_INVALID, "checks no certificate");
    CHECK_ERR(open_as(STORE_SPEAKS_S3_V2, "http://store.test", temporary, &store), ERR_INVALID, "session token");
    CHECK_OK(open_as(STORE_SPEAKS_S3_V2, "http://store.test", plain, &store));
    CHECK_ERR(store_get(store, "bucket", "a b", -1), ERR_INVALID, "spaces");
    CHECK_ERR(store_put(store, "bucket", "k", -1, 5 * GIB + 1), ERR_INVALID, "over 5 GiB");
}

Test(swift, the_login_is_chosen_by_its_path_or_else_by_a_project)
{
    static const struct {
        const char *endpoint, *project, *url;
        bool keystone;
    } cases[] = {
        { "http://a/auth/v1.0/", NULL, "http://a/auth/v1.0", false },
        { "http://a/auth/v1.0", "p", "http://a/auth/v1.0", false },
        { "http://a/Auth", NULL, "http://a/Auth", false },
        { "http://v3.test", NULL, "http://v3.test/auth/v1.0", false },
        { "https://a:5000/v3/", NULL, "https://a:5000/v3/auth/tokens", true },
        { "https://a/v3/auth/tokens", "p", "https://a/v3/auth/tokens", true },
        { "https://a/identity", "p", "https://a/identity/v3/auth/tokens", true },
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO(store) store = NULL;
        CHECK_OK(open_as(STORE_SPEAKS_SWIFT, cases[i].endpoint, (struct store_config){ .project_id = cases[i].project },
                         &store));
        cr_assert_str_eq(swift_of(store)->login_url, cases[i].url);
        cr_assert_eq(swift_of(store)->keystone, cases[i].keystone);
    }
    AUTO(store) store = NULL;
    CHECK_ERR(open_as(STORE_SPEAKS_SWIFT, "https://a/v2.0", (struct store_config){ 0 }, &store), ERR_INVALID, "/v3");
    CHECK_ERR(open_as(STORE_SPEAKS_SWIFT, "https://a", (struct store_config){ .secret_key = "s\r\nX: y" }, &store),
              ERR_INVALID, "line break");
}

Test(swift, the_catalog_gives_the_public_object_store_of_the_region)
{
#define ENDPOINT(interface, region, url) json_pack("{ss ss ss}", "interface", interface, "region", region, "url", url)
    json_auto_t *token = json_pack("{s[{ss s[o]} {ss s[ooo]}]}", "catalog", "type", "identity", "endpoints",
                                   ENDPOINT("public", "dallas", "0"), "type", "object-store", "endpoints",
                                   ENDPOINT("internal", "dallas", "1"), ENDPOINT("public", "london", "2"),
                                   ENDPOINT("public", "dallas", "3"));
    const char *url;
    CHECK_OK(swift_read_catalog(&(struct store_config){ .region = "dallas" }, token, &url));
    cr_assert_str_eq(url, "3");
    CHECK_OK(swift_read_catalog(&(struct store_config){ 0 }, token, &url));
    cr_assert_str_eq(url, "2");
    CHECK_ERR(swift_read_catalog(&(struct store_config){ .region = "oslo" }, token, &url), ERR_INVALID,
              "london, dallas");
    CHECK_ERR(swift_read_catalog(&(struct store_config){ 0 }, NULL, &url), ERR_INVALID, "give the project's id");
}

Test(names, bad_ones_are_refused_before_anything_is_sent)
{
    AUTO(store) store = NULL;
    CHECK_OK(open_as(STORE_SPEAKS_S3, "http://store.test", (struct store_config){ 0 }, &store));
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

Test(retry, no_pause_runs_past_the_deadline)
{
    struct retry retry = { .patience_seconds = 60, .deadline = clock_seconds() + 0.01 };
    AUTO(err) away = err_new(ERR_UNAVAILABLE, "away");
    cr_assert_not(retry_again(&retry, &away));
    cr_assert_str_eq(away->message, "away");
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
