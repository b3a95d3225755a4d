/* Nothing here opens a socket. */
#include <stdlib.h>

#include "http_client/route.h"
#include "support/support.h"

#define GUARD(...) (&(struct address_guard){ (const char *const[]){ __VA_ARGS__, NULL } })

static const struct address_guard strict = { 0 };

Test(address, each_closed_kind_is_refused_in_every_form)
{
    static const char *const cases[][2] = {
        { "127.0.0.1", "loopback" },
        { "127.255.255.255", "loopback" },
        { "::1", "loopback" },
        { "::ffff:127.0.0.1", "loopback" },
        { "::ffff:7f00:2", "loopback" },
        { "::127.0.0.1", "loopback" },
        { "0.0.0.0", "unspecified" },
        { "0.1.2.3", "unspecified" },
        { "::", "unspecified" },
        { "::ffff:0.0.0.0", "unspecified" },
        { "169.254.0.0", "link-local" },
        { "169.254.169.254", "link-local" },
        { "fe80::1", "link-local" },
        { "FEBF::1", "link-local" },
        { "::ffff:0:169.254.1.2", "link-local" },
        { "64:ff9b::169.254.1.2", "link-local" },
        { "64:ff9b:1:2::a9fe:102", "link-local" },
        { "2002:a9fe:102::1", "link-local" },
        { "2001:0:1:2:3:4:5601:fefd", "link-local" },
        { "100.100.100.200", "metadata" },
        { "168.63.129.16", "metadata" },
        { "192.0.0.192", "metadata" },
        { "fd00:ec2::254", "metadata" },
        { "fd20:ce::254", "metadata" },
        { "64:ff9b::100.100.100.200", "metadata" },
        { "example.com", "no IP address" },
        { "", "no IP address" },
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        CHECK_ERR(address_check(&strict, cases[i][0]), ERR_INVALID, cases[i][1]);
    CHECK_ERR(address_check(&strict, "::1"), ERR_INVALID, "allow_addresses");
}

Test(address, their_neighbours_and_private_networks_pass)
{
    static const char *const addresses[] = {
        "126.255.255.255",  "128.0.0.0",        "1.0.0.0",     "169.253.255.255", "169.255.0.0",
        "100.100.100.201",  "10.0.0.1",         "192.168.1.1", "::ffff:10.0.0.1", "64:ff9b::192.0.2.1",
        "2002:c000:201::1", "2001:db8::7f00:1", "fec0::1",     "fd00::1",
    };
    for (size_t i = 0; i < COUNT(addresses); i++)
        CHECK_OK(address_check(&strict, addresses[i]));
}

Test(address, a_range_opens_exactly_itself)
{
    CHECK_OK(address_check(GUARD("::1", "127.0.0.0/8"), "127.9.9.9"));
    CHECK_OK(address_check(GUARD("127.0.0.1"), "::ffff:127.0.0.1"));
    CHECK_OK(address_check(GUARD("127.0.0.9/29"), "127.0.0.15"));
    CHECK_OK(address_check(GUARD("0.0.0.0/0"), "127.0.0.1"));
    CHECK_ERR(address_check(GUARD("127.0.0.9/29"), "127.0.0.16"), ERR_INVALID, "loopback");
    CHECK_ERR(address_check(GUARD("127.0.0.9/29"), "127.0.0.7"), ERR_INVALID, "loopback");
    CHECK_ERR(address_check(GUARD("0.0.0.0/0"), "::1"), ERR_INVALID, "loopback");
    CHECK_ERR(address_check(GUARD("127.0.0.0/8"), "64:ff9b::127.0.0.1"), ERR_INVALID, "loopback"); /* a gateway's own */
    CHECK_ERR(address_check(GUARD("127.0.0.0/8", "::1"), "169.254.169.254"), ERR_INVALID, "link-local");
}

Test(address, a_range_is_an_address_and_perhaps_a_width)
{
    static const char *const good[] = { "10.0.0.0/8", "::1", "::/0", "fe80::/128", "1.2.3.4/32" };
    static const char *const bad[] = { "",
                                       "/8",
                                       "localhost",
                                       "10/8",
                                       "10.0.0.0/",
                                       "10.0.0.0/33",
                                       "::/129",
                                       "10.0.0.0/-1",
                                       "10.0.0.0/+8",
                                       "10.0.0.0/8/8",
                                       "[::1]",
                                       "1.2.3.4:80",
                                       " 1.2.3.4",
                                       "1111:1111:1111:1111:1111:1111:1111:1111:1111:1111:1111" };
    for (size_t i = 0; i < COUNT(good); i++)
        CHECK_OK(address_check_range(good[i]));
    for (size_t i = 0; i < COUNT(bad); i++)
        CHECK_ERR(address_check_range(bad[i]), ERR_INVALID, "127.0.0.0/8");
}

Test(url, its_host_is_read_as_a_transfer_would_read_it)
{
    static const char *const loopback[] = {
        "http://127.0.0.1/x", "https://LOCALHOST:8443", "http://a.localhost/",       "http://2130706433/",
        "http://0x7f.1/",     "http://[::1]/",          "http://[::ffff:127.0.0.1]/"
    };
    for (size_t i = 0; i < COUNT(loopback); i++) {
        CHECK_ERR(http_check_url(loopback[i], &strict), ERR_INVALID, "loopback");
        CHECK_OK(http_check_url(loopback[i], GUARD("127.0.0.0/8", "::1")));
    }
    CHECK_OK(http_check_url("http://localhost/", GUARD("::1"))); /* one good address is enough */
    CHECK_OK(http_check_url("http://localhost/", GUARD("127.0.0.1")));
    CHECK_ERR(http_check_url("file:///etc/passwd", &strict), ERR_INVALID, "must be like");
    CHECK_ERR(http_check_url("localhost/x", &strict), ERR_INVALID, "must be like");
    CHECK_ERR(http_check_url("http://localhost/a b", &strict), ERR_INVALID, "must be like");
    CHECK_ERR(http_check_url("http://me:secret@localhost/", &strict), ERR_INVALID, "password");
}

Test(proxy, the_environment_chooses_it_as_for_any_other_call)
{
    clearenv();
    cr_assert_null(route_proxy("http", "store.test"));
    setenv("HTTPS_PROXY", "secure", 1);
    setenv("all_proxy", "any", 1);
    setenv("no_proxy", ".inner.test, 10.0.0.0/8,,other", 1);
    cr_assert_str_eq(route_proxy("https", "store.test"), "secure");
    cr_assert_str_eq(route_proxy("http", "spinner.test"), "any");
    static const char *const direct[] = { "inner.test", "a.INNER.test", "10.1.2.3", "other", "localhost", "::1" };
    for (size_t i = 0; i < COUNT(direct); i++)
        cr_assert_null(route_proxy("https", direct[i]), "%s", direct[i]);
    setenv("no_proxy", "*", 1);
    cr_assert_null(route_proxy("https", "store.test"));
}
