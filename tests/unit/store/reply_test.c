#include "store/s3.h"
#include "support/support.h"

#define ENTRY(key) \
    "<Contents><Key>" key "</Key><LastModified>2009-10-12T17:50:30.25Z</LastModified>" \
    "<ETag>&quot;abc-2&quot;</ETag><Size>5368709121</Size></Contents>"
#define LISTING(content) \
    "<ListBucketResult xmlns='http://s3.amazonaws.com/doc/2006-03-01/'>" content "</ListBucketResult>"
#define ENCODED "<EncodingType>url</EncodingType>"

static struct err *read_page(struct arena *arena, const char *text, struct store_page *page)
{
    const struct xml *root;
    *page = (struct store_page){ 0 };
    TRY(xml_parse(arena, text, strlen(text), &root));
    return s3_read_page(root, arena, page);
}

Test(listing, an_entry_gives_its_size_time_and_bare_etag)
{
    AUTO(arena) arena = arena_new();
    struct store_page page;
    CHECK_OK(read_page(arena, "\n <?xml version='1.0'?>" LISTING(ENTRY(" a&amp;b ")), &page));
    cr_assert_eq(page.count, 1);
    cr_assert_str_eq(page.objects[0].key, " a&b ");
    cr_assert_eq(page.objects[0].bytes, 5 * GIB + 1);
    cr_assert_eq(page.objects[0].modified_ms, 1255369830250);
    cr_assert_str_eq(page.objects[0].etag, "abc-2");
    cr_assert_null(page.next);
}

Test(listing, keys_are_decoded_only_if_the_store_says_that_it_encoded_them)
{
    AUTO(arena) arena = arena_new();
    struct store_page page;
    CHECK_OK(read_page(arena, LISTING(ENTRY("a+b%20c%2B%01%C3%a9") ENCODED), &page));
    cr_assert_str_eq(page.objects[0].key, "a b c+\001é");
    CHECK_OK(read_page(arena, LISTING(ENTRY("a+b%20c")), &page));
    cr_assert_str_eq(page.objects[0].key, "a+b%20c");
}

Test(listing, a_malformed_entry_is_refused)
{
    static const char *const listings[] = {
        LISTING(ENCODED ENTRY("a%")),
        LISTING(ENCODED ENTRY("a%2")),
        LISTING(ENCODED ENTRY("a%00b")),
        LISTING(ENTRY("")),
        LISTING("<Contents><Key>a</Key></Contents>"),
    };
    AUTO(arena) arena = arena_new();
    struct store_page page;
    for (size_t i = 0; i < COUNT(listings); i++)
        CHECK_ERR(read_page(arena, listings[i], &page), ERR_INVALID, "entry 1");
}

Test(listing, an_empty_page_need_not_be_the_last)
{
    AUTO(arena) arena = arena_new();
    struct store_page page;
    CHECK_OK(read_page(
        arena, LISTING(ENCODED "<IsTruncated>true</IsTruncated><NextContinuationToken>a+/=</NextContinuationToken>"),
        &page));
    cr_assert_eq(page.count, 0);
    cr_assert_str_eq(page.next, "a+/=");
}

Test(listing, a_truncated_page_with_no_token_is_not_taken_for_the_last)
{
    AUTO(arena) arena = arena_new();
    struct store_page page;
    CHECK_ERR(read_page(arena, LISTING("<IsTruncated>true</IsTruncated>"), &page), ERR_INVALID, "ListObjectsV2");
}

Test(xml, entities_and_deep_nesting_are_refused)
{
    AUTO(arena) arena = arena_new();
    struct store_page page;
    CHECK_ERR(read_page(arena, "<!DOCTYPE a [<!ENTITY b 'c'>]><a>&b;</a>", &page), ERR_INVALID, "document type");
    AUTO_BUF deep = { 0 };
    for (int i = 0; i < 100; i++)
        buf_puts(&deep, "<a><b/>");
    CHECK_ERR(read_page(arena, deep.data, &page), ERR_INVALID, "too deep");
}

Test(etag, one_that_could_break_out_of_a_header_or_an_element_is_dropped)
{
    AUTO(arena) arena = arena_new();
    cr_assert_str_eq(wire_bare_etag(arena, "abc"), "abc");
    cr_assert_null(wire_bare_etag(arena, "\"a\r\nx: y\""));
    cr_assert_null(wire_bare_etag(arena, "a</ETag>"));
    cr_assert_null(wire_bare_etag(arena, "\""));
}

static struct err *refusal(int status, const char *body)
{
    static const struct store_config config = { .region = "us-east-1", .access_key = "AKID", .secret_key = "hunter2" };
    AUTO(arena) arena = arena_new();
    const struct xml *root;
    err_free(xml_parse(arena, body, strlen(body), &root));
    struct s3_reply reply = { .status = status };
    s3_read_refusal(root, &reply);
    return s3_refusal(&config, &reply);
}

Test(refusal, each_has_its_kind_and_its_cure)
{
    CHECK_ERR(refusal(403, "<Error><Code>InvalidAccessKeyId</Code></Error>"), ERR_FORBIDDEN, "know the access key");
    CHECK_ERR(refusal(403, "<Error><Code>RequestTimeTooSkewed</Code></Error>"), ERR_FORBIDDEN, "clock");
    CHECK_ERR(refusal(400, "<Error><Code>RequestTimeout</Code></Error>"), ERR_UNAVAILABLE, "waiting");
    CHECK_ERR(refusal(400, "<Error><Code>AuthorizationHeaderMalformed</Code><Region>eu-west-1</Region></Error>"),
              ERR_INVALID, "in the region eu-west-1");
    CHECK_ERR(refusal(503, "<Error><Code>SlowDown</Code><Message>Too\nfast</Message></Error>"), ERR_UNAVAILABLE,
              "HTTP 503 SlowDown: Too fast");
    CHECK_ERR(refusal(501, "<Error><Code>NotImplemented</Code></Error>"), ERR_INVALID, "NotImplemented");
    CHECK_ERR(refusal(429, ""), ERR_UNAVAILABLE, "HTTP 429");
}

Test(refusal, a_web_servers_404_is_not_taken_for_a_missing_object)
{
    CHECK_ERR(refusal(404, "Not Found"), ERR_INVALID, "check the endpoint");
}

Test(refusal, one_that_quotes_a_key_which_xml_cannot_hold_is_still_understood)
{
    CHECK_ERR(refusal(404, "<Error><Code>NoSuchKey</Code><Key>&#x1;</Key></Error>"), ERR_NOT_FOUND, "no such object");
}

Test(refusal, a_message_that_holds_a_key_is_not_quoted)
{
    AUTO(err) secret = refusal(400, "<Error><Code>Odd</Code><Message>expected hunter2</Message></Error>");
    AUTO(err) access = refusal(400, "<Error><Code>Odd</Code><Message>who is AKID?</Message></Error>");
    cr_assert_str_eq(secret->message, "the store answered HTTP 400 Odd");
    cr_assert_str_eq(access->message, "the store answered HTTP 400 Odd");
}
