#include "rig.h"

#include <inttypes.h>

Test(kube_object, quantities_are_read_exactly_and_rounded_up)
{
    static const struct {
        const char *text;
        int scale;
        int64_t value;
    } cases[] = {
        { "2", 1000, 2000 },
        { "250m", 1000, 250 },
        { "0.1", 1000, 100 },
        { ".5", 1000, 500 },
        { "1.1", 1000, 1100 },
        { "100u", 1000, 1 },
        { "1n", 1, 1 },
        { "+3", 1, 3 },
        { "1Ki", 1, 1024 },
        { "1.5Gi", 1, 3 * GIB / 2 },
        { "2k", 1, 2000 },
        { "129M", 1, 129000000 },
        { "12e6", 1, 12000000 },
        { "1E3", 1, 1000 },
        { "5e-3", 1000, 5 },
        { "1500m", 1, 2 },
        { "1E", 1, KUBE_QUANTITY_MAX },
        { "9Ei", 1000, KUBE_QUANTITY_MAX },
        { "", 1, 0 },
        { "-1", 1, 0 },
        { "1K", 1, 0 },
        { "1 ", 1, 0 },
        { "0x10", 1, 0 },
        { "inf", 1, 0 },
        { "1e999", 1, 0 },
        { NULL, 1, 0 },
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        cr_expect_eq(kube_quantity(cases[i].text, cases[i].scale), cases[i].value, "%s gives %" PRId64, cases[i].text,
                     kube_quantity(cases[i].text, cases[i].scale));
    for (int milli = 0; milli < 5000; milli++) {
        char text[16];
        snprintf(text, sizeof text, "%d.%03d", milli / 1000, milli % 1000);
        cr_assert_eq(kube_quantity(text, 1000), milli, "%s", text);
    }
}

#define ASKS(cpu) "'resources': {'requests': {'cpu': '" cpu "'}}"

Test(kube_object, a_pod_asks_for_its_containers_and_sidecars_or_its_hungriest_init_container)
{
    static const struct {
        const char *spec;
        int64_t millicpus;
    } cases[] = {
        { "'containers': [{" ASKS("1") "}, {}, {" ASKS("500m") "}]", 1500 },
        { "'containers': [{" ASKS("1") "}], 'initContainers': [{" ASKS("3") "}, {" ASKS("2") "}]", 3000 },
        { "'containers': [{" ASKS("1") "}], 'initContainers': [{'restartPolicy': 'Always', " ASKS("2") "}]", 3000 },
        { "'containers': [{" ASKS("1") "}], 'initContainers': [{'restartPolicy': 'Always', " ASKS("2") "}, {" ASKS(
              "2") "}]",
          4000 },
        { "'containers': [{" ASKS("1") "}], 'overhead': {'cpu': '250m'}", 1250 },
        { "'containers': [{" ASKS("1") "}], " ASKS("4"), 4000 },
        { "'containers': [{" ASKS("250m") "}], 'overhead': {'cpu': '1e21'}", KUBE_QUANTITY_MAX },
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        cr_expect_eq(kube_pod_request(parsed("{'spec': {%s}}", cases[i].spec), "cpu", 1000), cases[i].millicpus, "%zu",
                     i);
}

Test(kube_object, times_are_read_with_their_zones)
{
    cr_assert_eq(kube_time("2001-09-09T01:46:40Z"), 1000000000);
    cr_assert_eq(kube_time("2001-09-09T03:46:40.123456+02:00"), 1000000000);
    cr_assert(kube_time("tomorrow") == 0 && kube_time(NULL) == 0);
}
