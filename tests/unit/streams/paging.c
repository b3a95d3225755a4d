#include "support/support.h"

#include "api/paging.h"

#define NOW 1600000000000
#define MINUTE 1519135620000 /* 2018-02-20 14:07 UTC */

static struct paging parse(struct arena *arena, struct paging_query query)
{
    struct paging paging;
    cr_assert_eq(paging_parse(arena, query, NOW, &paging), PAGING_OK, "%s", paging.problem);
    return paging;
}

Test(paging, each_query_selects_its_records)
{
    static const struct {
        struct paging_query query;
        int64_t first, count; /* of 100 records, the 41st being the first since any time */
    } cases[] = {
        { { 0 }, 1, 10 },
        { { "", "", "", "" }, 1, 10 },
        { { "0", "0", NULL, "TERM" }, 1, 10 },
        { { "30", "1", NULL, NULL }, 1, 30 },
        { { "30", "5", NULL, NULL }, 5, 30 },
        { { "30", "91", NULL, NULL }, 91, 10 },
        { { "30", "101", NULL, NULL }, 101, 0 },
        { { "30", "9223372036854775807", NULL, NULL }, 101, 0 },
        { { "30", "-1", NULL, NULL }, 71, 30 },
        { { "30", "-11", "12345", NULL }, 61, 30 },
        { { "30", "-95", NULL, NULL }, 1, 6 },
        { { "30", "-101", NULL, NULL }, 1, 0 },
        { { "30", "-9223372036854775808", NULL, NULL }, 1, 0 },
        { { "30", "0", "12345", NULL }, 41, 30 },
        { { "30", "5", "12345", NULL }, 46, 30 },
        { { "30", "50", "10m", NULL }, 91, 10 },
        { { "30", "9223372036854775807", "12345", NULL }, 101, 0 },
        { { "30", NULL, "-5", NULL }, 96, 5 },
        { { "30", NULL, "-99999999999999999999", NULL }, 1, 30 },
    };
    AUTO(arena) arena = arena_new();
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct paging paging = parse(arena, cases[i].query);
        struct paging_range range = paging_range(&paging, 100, 41);
        cr_expect(!paging.problem && range.first == cases[i].first && range.count == cases[i].count, "case %zu", i);
        cr_expect_eq(paging_range(&paging, 0, 1).count, 0, "case %zu", i);
    }
    cr_assert_eq(parse(arena, (struct paging_query){ .pagesize = "2147483647" }).size, PAGING_SIZE_MAX);
}

Test(paging, a_malformed_query_gets_ffdls_code_and_the_parameters_name)
{
    static const struct {
        struct paging_query query;
        unsigned code;
        const char *name;
    } cases[] = {
        { { .pos = "x" }, 601, "pos" },
        { { .pos = "1.5" }, 601, "pos" },
        { { .pos = "9223372036854775808" }, 601, "pos" },
        { { .pagesize = "ten" }, 601, "pagesize" },
        { { .pagesize = "2147483648" }, 601, "pagesize" },
        { { .pagesize = "-1" }, 609, "pagesize" },
        { { .search_type = "FUZZY" }, 606, "searchType" },
        { { .search_type = "NESTED" }, 0, "searchType" },
        { { .search_type = "MATCH" }, 0, "searchType" },
    };
    AUTO(arena) arena = arena_new();
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct paging paging;
        cr_expect_eq(paging_parse(arena, cases[i].query, NOW, &paging), cases[i].code, "case %zu", i);
        cr_expect(paging.problem && strstr(paging.problem, cases[i].name), "case %zu", i);
    }
}

struct since {
    const char *text;
    int64_t ms;
};

static void check_since(const struct since *cases, size_t count, enum paging_since kind, int64_t base)
{
    AUTO(arena) arena = arena_new();
    for (size_t i = 0; i < count; i++) {
        struct paging paging = parse(arena, (struct paging_query){ .since_time = cases[i].text });
        cr_expect(!paging.problem && paging.kind == kind && paging.since == base + cases[i].ms, "%s", cases[i].text);
    }
}

Test(paging, a_time_ago_is_counted_back_in_milliseconds)
{
    static const struct since cases[] = {
        { "now", 0 },
        { "Yesterday", -86400000 },
        { "10m", -600000 },
        { "1h30m", -5400000 },
        { "1.5h", -5400000 },
        { "250ms", -250 },
        { "1 second ago", -1000 },
        { " 5 Minutes ago ", -300000 },
        { "3 hours ago", -10800000 },
        { "2 days ago", -172800000 },
        { "1 week ago", -604800000 },
        { "99999999999999999999999 weeks ago", -1000000000000000 },
    };
    check_since(cases, COUNT(cases), PAGING_SINCE_AGO, NOW);
}

Test(paging, a_date_is_read_in_any_common_form)
{
    static const struct since cases[] = {
        { "1519135679722", 59722 },
        { "2018-02-20T14:07:59Z", 59000 },
        { "2018-02-20t14:07:59.722z", 59722 },
        { "2018-02-20T14:07:59.722000001Z", 59722 },
        { "2018-02-20T15:07:59+01:00", 59000 },
        { "2018-02-20T19:37:59 05:30", 59000 }, /* its plus was not escaped */
        { "2018-02-20T06:07:59-08:00", 59000 },
        { "2018-02-20T14:07:59", 59000 },
        { "2018-02-20 14:07", 0 },
        { "2018-02-20", -(14 * 60 + 7) * 60000 },
        { "2018-02-20 14:07:59.722 +0000 UTC", 59722 },
        { "2018-02-20 15:07:59 +0100 CET", 59000 },
        { "Tue Feb 20 14:07:59 2018", 59000 },
        { "Tue Feb 20 07:07:59 MST 2018", 59000 },
        { "Tue Feb 20 07:07:59 -0700 2018", 59000 },
        { "Sat Feb  3 14:07:00 UTC 2018", -17 * 86400000 },
        { "20 Feb 18 14:07 UTC", 0 },
        { "20 Feb 18 09:07 -0500", 0 },
        { "20 Feb 2018 09:07:59 EST", 59000 },
        { "Tuesday, 20-Feb-18 14:07:59 GMT", 59000 },
        { "Tue, 20 Feb 2018 14:07:59 UTC", 59000 },
        { "Tue, 20 Feb 2018 16:07:59 +0200", 59000 },
    };
    check_since(cases, COUNT(cases), PAGING_SINCE_TIME, MINUTE);
}

Test(paging, what_is_not_a_time_finds_nothing_and_says_why)
{
    static const char *const cases[] = {
        "soon",
        "-",
        "10 parsecs ago",
        "ago",
        "1e9s",
        "-5m",
        "1.2.3h",
        "1519135679.7",
        "2018-02-30",
        "2018-13-1",
        "2018-02-20T14:07:99Z",
        "2018-02-20T14:07:59+",
        "20 Feb 18 14:07 XYZ",
        "\xff\xfe",
    };
    AUTO(arena) arena = arena_new();
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *problem = parse(arena, (struct paging_query){ .since_time = cases[i] }).problem;
        cr_expect(problem && strstr(problem, "is not a time"), "%s", cases[i]);
    }
}
