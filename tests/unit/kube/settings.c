#include "rig.h"

Test(kube_settings, what_a_cluster_would_refuse_is_refused_by_name)
{
    static const char *const cases[][2] = {
        { "namespace: My_Team", "kubernetes.namespace: 'My_Team' will not do" },
        { "node_selctor: {}", "node_selector" },
        { "labels: {team: 'a b'}", "kubernetes.labels.team: 'a b' will not do" },
        { "annotations: {'a/b/c': x}", "'a/b/c' will not do" },
        { "pull_secrets: [Key]", "kubernetes.pull_secrets[0]" },
        { "pull_policy: sometimes", "IfNotPresent" },
        { "tolerations: [{value: x}]", "it needs a `key`" },
        { "tolerations: [{key: a, operator: Exists, value: x}]", "takes no `value`" },
        { "user: 0", "kubernetes.user" },
        { "runner: {memory: 1MB}", "at least 100m CPUs and 64MB" },
        { "placement_timeout: 0s", "at least 1s" },
        { "volumes: {data: claim}", "give an absolute path" },
        { "gpu_learner_image: 'A B'", "is not an image's name" },
    };
    AUTO(arena) arena = arena_new();
    struct site site;
    for (size_t i = 0; i < COUNT(cases); i++)
        CHECK_ERR(read_site(arena, cases[i][0], "", &site), ERR_INVALID, cases[i][1]);
    CHECK_ERR(read_site(arena, "", "volumes: [/srv]", &site), ERR_INVALID, "on a cluster a volume is a claim");
}

Test(kube_settings, an_empty_text_is_as_none_and_a_prefix_is_not_looked_for)
{
    AUTO(arena) arena = arena_new();
    struct site site;
    CHECK_OK(read_site(arena, "namespace: '', owner: '', shared_storage: {class: ''}, volumes: {/mnt/a/: big}",
                       "images: {pull: false}\nframeworks: {py: {prefix: /no/such/folder}}", &site));
    cr_assert(!site.kube->namespace && !site.kube->owner && !site.kube->shared_class);
    CHECK_TEXT(site.kube->pull_policy, "Never");
    CHECK_TEXT(site.settings->offer.volumes[0], "/mnt/a");
}
