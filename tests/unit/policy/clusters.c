#include "given.h"

#include "job/packing.h"

Test(clusters, a_job_starts_only_beside_other_workloads_and_waits_for_them_without_holding_others_up)
{
    AUTO(given) g = given_new();
    given_node(g, "a", SIZE(4, 0))->taken = SIZE(3, 0);
    given_node(g, "b", SIZE(4, 0))->taken = SIZE(1, 0);
    const struct waiting_job *gang = given_gang(g, 2, SIZE(2, 0));
    given_waiting(g, SIZE(3, 0));
    given_waiting(g, SIZE(1, 0));
    given_waiting(g, SIZE(1, 0));
    CHECK_TEXT(outcome(g), "aside b a -");
    CHECK_TEXT(decide(g).items[0].reason, "waiting: the nodes that could take it have 8 CPUs and 8192MB of memory, of "
                                          "which other workloads hold 4 CPUs and 4096MB of memory");
    cr_assert(explain(g, gang).n_blockers == 1 && explain(g, gang).blockers[0].kind == BLOCKER_OTHER_WORKLOADS);
}

Test(clusters, the_gpus_of_other_workloads_are_never_those_that_a_job_holds)
{
    AUTO(given) g = given_new();
    struct node *node = given_node(g, "a", SIZE(8, 4));
    const int64_t first = given_running(g, "a", SIZE(1, 3))->attempt;
    given_running(g, "a", SIZE(1, 1));
    given_ended(g, first, false);
    for (int i = 0; i < 3; i++)
        given_waiting(g, SIZE(1, 1));
    node->taken.gpus = 1;
    CHECK_TEXT(outcome(g), "a a -");
    node->taken.gpus = 9;
    CHECK_TEXT(outcome(g), "- - -");
}

Test(clusters, while_the_executor_is_in_trouble_every_job_waits_and_is_told_why)
{
    AUTO(given) g = given_new();
    given_node(g, "a", SIZE(4, 0));
    const struct waiting_job *job = given_waiting(g, SIZE(1, 0));
    given_waiting(g, SIZE(100, 0));
    g->snapshot.trouble = "it is away";
    CHECK_TEXT(outcome(g), "aside aside");
    CHECK_TEXT(decide(g).items[1].reason, "waiting: it is away");
    const struct explanation explanation = explain(g, job);
    cr_assert(explanation.n_blockers == 1 && explanation.blockers[0].kind == BLOCKER_CLUSTER &&
              !explanation.suggestion.text);
}

Test(clusters, a_job_that_names_no_size_is_given_what_other_workloads_leave)
{
    struct node node = { .size = SIZE(10, 0) };
    cr_assert_eq(packing_default_room(&node).millicpus, 10000);
    node.taken.millicpus = 3000;
    cr_assert(packing_default_room(&node).millicpus == 6000 && packing_default_room(&node).memory_bytes == 10 * GIB);
    node.taken.millicpus = 10000;
    cr_assert_eq(packing_default_room(&node).millicpus, 2500);
}
