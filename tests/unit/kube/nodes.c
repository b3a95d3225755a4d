#include "rig.h"

#include "kube_executor/nodes.h"

#define READY "'conditions': [{'type': 'Ready', 'status': 'True'}]"

static void count(struct census *census, const struct site *site, kube_digester *digester, kube_visitor *visit,
                  const json_t *object)
{
    AUTO_BUF digest = { 0 };
    digester(site, object, &digest);
    if (digest.length > 0)
        visit(census, &(struct kube_record){ kube_text(object, "metadata.name"), .digest = digest.data });
}

static struct census census_of(struct arena *arena, const struct site *site, const char *labels, const char *spec,
                               const char *conditions)
{
    struct census census = { .arena = arena };
    count(&census, site, nodes_digest_node, nodes_count_node,
          parsed("{'metadata': {'name': 'a', 'labels': {%s}}, 'spec': {%s}, 'status': {%s, 'allocatable': "
                 "{'cpu': '7500m', 'memory': '16Gi', 'pods': '3', 'nvidia.com/gpu': '4'}}}",
                 labels, spec, conditions));
    return census;
}

Test(kube_nodes, a_node_is_open_or_closed_for_now_or_not_for_jobs)
{
#define POOL "'pool': 'ml'"
#define TAINT(key, value, effect) "'taints': [{'key': '" key "', 'value': '" value "', 'effect': '" effect "'}]"
    static const struct {
        const char *labels, *spec, *conditions, *outcome;
    } cases[] = {
        { POOL, "", READY, "open" },
        { POOL, TAINT("gpu", "any", "NoExecute"), READY, "open" },
        { POOL, TAINT("team", "ml", "NoSchedule"), READY, "open" },
        { POOL, TAINT("other", "", "PreferNoSchedule"), READY, "open" },
        { POOL, "'unschedulable': true", READY, "the node a is cordoned" },
        { POOL, "", "'conditions': [{'type': 'Ready', 'status': 'Unknown'}]", "the node a is not ready" },
        { POOL, TAINT("node.kubernetes.io/disk-pressure", "", "NoSchedule"), READY,
          "the node a has the taint node.kubernetes.io/disk-pressure" },
        { POOL, TAINT("team", "web", "NoSchedule"), READY,
          "out: the node a has the taint team, which is not among the `tolerations`" },
        { POOL, TAINT("team", "ml", "NoExecute"), READY,
          "out: the node a has the taint team, which is not among the `tolerations`" },
        { "'pool': 'web'", "", READY, "out: the node a lacks the label pool=ml of `node_selector`" },
        { POOL ", 'kubernetes.io/os': 'windows'", "", READY, "out: the node a does not run Linux" },
    };
    AUTO(arena) arena = arena_new();
    const struct site site = given_site(arena, "node_selector: {pool: ml}, tolerations: [{key: gpu, operator: Exists}, "
                                               "{key: team, value: ml, effect: NoSchedule}]");
    for (size_t i = 0; i < COUNT(cases); i++) {
        const struct census census = census_of(arena, &site, cases[i].labels, cases[i].spec, cases[i].conditions);
        CHECK_TEXT(census.count ? census.nodes->unfit ?: "open" : arena_printf(arena, "out: %s", census.why_foreign),
                   cases[i].outcome);
    }
}

Test(kube_nodes, counted_gpus_become_cards_that_a_type_selects)
{
    AUTO(arena) arena = arena_new();
    const struct site site = given_site(arena, "");
    const struct node *node =
        census_of(arena, &site, "'nvidia.com/gpu.product': 'NVIDIA-A100-SXM4-80GB', 'nvidia.com/gpu.memory': '81920'",
                  "", READY)
            .nodes;
    cr_assert(node && node->size.millicpus == 7500 && node->size.memory_bytes == 16 * GIB && node->size.gpus == 4);
    cr_assert(cards_count_of_type(node->cards, "A100") == 4 && cards_count_of_type(node->cards, "A10") == 0);
    CHECK_TEXT(node->cards.items[3].uuid, "a/3");
    cr_assert_eq(node->cards.items[3].memory_bytes, 80 * GIB);
}

Test(kube_nodes, other_pods_take_room_and_a_daemons_is_never_free)
{
    static const struct {
        const char *metadata, *phase;
    } pods[] = {
        { "'namespace': 'ml', 'labels': {'ffdl/installation': 'prod'}", "Running" }, /* ours */
        { "'namespace': 'web'", "Succeeded" },
        { "'namespace': 'ml', 'labels': {'ffdl/installation': 'test'}", "Pending" },
        { "'namespace': 'web', 'ownerReferences': [{'kind': 'DaemonSet'}]", "Running" },
    };
    AUTO(arena) arena = arena_new();
    const struct site site = given_site(arena, "");
    struct census census = census_of(arena, &site, "", "", READY);
    for (size_t i = 0; i < COUNT(pods); i++)
        count(&census, &site, nodes_digest_lodger, nodes_count_lodger,
              parsed("{'metadata': {%s}, 'status': {'phase': '%s'}, 'spec': {'nodeName': 'a', 'containers': "
                     "[{'resources': {'requests': {'cpu': '1', 'memory': '1Gi', 'nvidia.com/gpu': '1'}}}]}}",
                     pods[i].metadata, pods[i].phase));
    const struct node *node = census.nodes;
    cr_assert(node->size.millicpus == 6500 && node->size.memory_bytes == 15 * GIB && node->size.gpus == 4);
    cr_assert(node->taken.millicpus == 1000 && node->taken.memory_bytes == GIB && node->taken.gpus == 2);
    cr_assert(!node->unfit);
    nodes_count_pod(&census, "a");
    CHECK_TEXT(node->unfit, "the node a has as many pods as it may");
}
