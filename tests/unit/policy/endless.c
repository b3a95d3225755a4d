/* Jobs beside deployments' replicas, which never end. */
#include "given.h"

Test(endless, a_job_that_cannot_fit_beside_one_holds_up_nobody_and_says_why)
{
    AUTO(given) g = given_new();
    given_node(g, "n", SIZE(4, 0));
    struct running_job *replica = given_running(g, "n", SIZE(1, 0));
    const struct waiting_job *large = given_waiting(g, SIZE(4, 0));
    given_waiting(g, SIZE(2, 0));
    CHECK_TEXT(outcome(g), "- -");
    replica->terms.endless = true;
    CHECK_TEXT(outcome(g), "aside n");
    const struct explanation explanation = explain(g, large);
    cr_assert_eq(explanation.blockers[explanation.n_blockers - 1].kind, BLOCKER_DEPLOYMENTS);
    cr_assert_eq(explanation.suggestion.each.millicpus, 3000);
}

Test(endless, an_overdue_job_takes_the_room_of_one_but_only_if_it_must)
{
    AUTO(given) g = given_new();
    given_node(g, "n", SIZE(4, 0));
    struct running_job *replica = given_running(g, "n", SIZE(1, 0));
    replica->terms.endless = true;
    replica->preemptions = 3;
    struct waiting_job *large = given_waiting(g, SIZE(4, 0));
    CHECK_TEXT(stopped(g), "");
    large->terms.queued_ms = NOW - HOURS(12);
    CHECK_TEXT(stopped(g), "0");
    large->terms.endless = true;
    CHECK_TEXT(stopped(g), "");

    large->terms.endless = false;
    large->needs = &SIZE(3, 0);
    given_running(g, "n", SIZE(1, 0));
    CHECK_TEXT(stopped(g), "");
}

Test(endless, room_is_kept_where_no_replica_stands_in_the_way)
{
    AUTO(given) g = given_new();
    given_node(g, "a", SIZE(4, 0));
    given_node(g, "b", SIZE(4, 0));
    struct running_job *replica = given_running(g, "a", SIZE(1, 0));
    replica->terms.endless = true;
    replica->started_ms -= HOURS(100);
    given_running(g, "b", SIZE(2, 0));
    given_waiting(g, SIZE(4, 0));
    given_waiting(g, SIZE(2, 0));
    CHECK_TEXT(outcome(g), "- a");
}
