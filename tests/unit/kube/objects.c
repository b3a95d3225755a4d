#include "rig.h"

#include "job/member.h"
#include "kube_executor/objects.h"

#define TOKEN "the-runners-token"

/* Of a manifest with these fields. */
static struct launch given_launch(struct arena *arena, const char *fields, int number)
{
    static const char *env[] = { "HF_TOKEN=the-operators-secret" };
    static const struct framework framework = { "native", .env = env, .n_env = 1 };
    const char *text = arena_printf(arena, "{name: t, framework: {name: native, version: 1, command: x}, %s}", fields);
    const struct yml *root = NULL;
    struct findings findings = { .arena = arena };
    struct job *job = ARENA_NEW(arena, struct job, 1);
    struct booking *booking = ARENA_NEW(arena, struct booking, 1);
    *job = (struct job){ "training-t-abc", .owner = "_ada@example.com!" };
    CHECK_OK(yml_parse(arena, "manifest.yml", text, strlen(text), &root));
    manifest_read(arena, root, (struct variables){ 0 }, &job->spec, &findings);
    CHECK_TEXT(findings_text(&findings, FINDING_ERROR), "");
    *booking = (struct booking){ { 70, number },
                                 job->id,
                                 .node = "n1",
                                 .n_learners = member_count(&job->spec),
                                 .size = member_of(&job->spec, number).needs,
                                 .attempt_number = 2 };
    return (struct launch){ booking, job, &framework, .token = TOKEN };
}

static json_t *pod_of(const struct site *site, struct launch launch)
{
    json_t *pod = NULL;
    CHECK_OK(objects_pod(site, &launch, "owner-uid", &pod));
    return pod;
}

static json_t *container(const json_t *pod, const char *name)
{
    return kube_find(pod, "spec.containers", "name", name);
}

Test(kube_objects, a_pod_asks_for_just_what_was_booked_and_limits_the_learner_to_it)
{
    static const char *const sizes[] = { "cpus: 0.01, memory: 16MB", "cpus: 0.333, memory: 100MB",
                                         "cpus: 8, memory: 60GB, gpus: 2" };
    AUTO(arena) arena = arena_new();
    const struct site site = given_site(arena, "");
    for (size_t i = 0; i < COUNT(sizes); i++) {
        const struct launch launch = given_launch(arena, sizes[i], 1);
        const struct resources size = launch.booking->size;
        json_auto_t *pod = pod_of(&site, launch);
        const json_t *limits = kube_get(container(pod, "learner"), "resources.limits");
        cr_assert(kube_pod_request(pod, "cpu", 1000) == size.millicpus &&
                  kube_pod_request(pod, "memory", 1) == size.memory_bytes);
        cr_assert_eq(kube_pod_request(pod, RESOURCE_GPU, 1), size.gpus);
        cr_assert_eq(kube_quantity(json_member_text(limits, "cpu"), 1000), size.millicpus);
        cr_assert_eq(kube_quantity(json_member_text(limits, "memory"), 1), size.memory_bytes);
        cr_assert_eq(kube_quantity(json_member_text(limits, RESOURCE_GPU), 1), size.gpus);
        cr_assert_eq(kube_quantity(kube_text(kube_find(pod, "spec.volumes", "name", "shm"), "emptyDir.sizeLimit"), 1),
                     size.memory_bytes);
        cr_assert_eq(!kube_find(container(pod, "learner"), "env", "name", "NVIDIA_VISIBLE_DEVICES"), size.gpus > 0);
    }
}

Test(kube_objects, secrets_are_in_the_secret_alone_and_the_token_is_only_the_runners)
{
    AUTO(arena) arena = arena_new();
    const struct site site = given_site(arena, "");
    const struct launch launch = given_launch(arena, "cpus: 1, memory: 1GB", 1);
    json_auto_t *pod = pod_of(&site, launch);
    json_auto_t *secret = objects_secret(&site, &launch, "pod-uid");
    cr_assert(!strstr(json_print(arena, pod), TOKEN) && !strstr(json_print(arena, pod), "operators-secret"));
    CHECK_JSON(kube_get(secret, "stringData"), "{'token': '" TOKEN "', 'env-0': 'the-operators-secret'}");
    CHECK_JSON(
        kube_get(secret, "metadata.ownerReferences"),
        "[{'apiVersion': 'v1', 'kind': 'Pod', 'name': 'learner-t-abc-0-try2', 'uid': 'pod-uid', 'controller': true}]");
    CHECK_JSON(
        kube_get(kube_find(container(pod, "runner"), "env", "name", "FFDL_RUNNER_TOKEN"), "valueFrom.secretKeyRef"),
        "{'name': 'learner-t-abc-0-try2', 'key': 'token'}");
    cr_assert(!strstr(json_print(arena, container(pod, "learner")), "\"token\""));
    cr_assert(json_is_false(kube_get(pod, "spec.automountServiceAccountToken")) &&
              !kube_get(pod, "spec.shareProcessNamespace"));
    cr_assert(json_is_true(kube_get(pod, "spec.securityContext.runAsNonRoot")));
}

Test(kube_objects, the_operators_settings_reach_the_pod_but_cannot_replace_our_labels)
{
    AUTO(arena) arena = arena_new();
    struct site site =
        given_site(arena, "labels: {team: ml, training_id: x}, node_selector: {pool: a}, pull_secrets: [key], "
                          "tolerations: [{key: k, operator: Exists}], owner: release, user: 1000, "
                          "gpu_learner_image: ours/cuda, gpu_runtime_class: nvidia");
    site.api_url = "http://$(HOST)";
    json_auto_t *pod = pod_of(&site, given_launch(arena, "cpus: 1, memory: 1GB, gpus: 1", 1));
    json_auto_t *plain = pod_of(&site, given_launch(arena, "cpus: 1, memory: 1GB", 1));
    CHECK_JSON(
        kube_get(pod, "metadata.labels"),
        "{'team': 'ml', 'training_id': 'training-t-abc', 'user_id': 'ada_example.com', 'ffdl/installation': 'prod', "
        "'ffdl/attempt': '70', 'ffdl/learner': '1', 'app.kubernetes.io/name': 'ffdl-learner', "
        "'app.kubernetes.io/managed-by': 'ffdl'}");
    CHECK_TEXT(kube_text(kube_find(pod, "metadata.ownerReferences", "name", "release"), "uid"), "owner-uid");
    CHECK_JSON(kube_get(pod, "spec.nodeSelector"), "{'pool': 'a'}");
    CHECK_JSON(kube_get(pod, "spec.tolerations"), "[{'key': 'k', 'operator': 'Exists'}]");
    CHECK_JSON(kube_get(pod, "spec.imagePullSecrets"), "[{'name': 'key'}]");
    CHECK_TEXT(kube_text(kube_find(container(pod, "runner"), "env", "name", "FFDL_API_URL"), "value"),
               "http://$$(HOST)");
    cr_assert(strstr(json_member_text(kube_get(pod, "metadata.annotations"), "ffdl/passwd"), "learner:x:1000:1000:"));
    CHECK_TEXT(kube_text(container(pod, "learner"), "image"), "ours/cuda");
    CHECK_TEXT(kube_text(pod, "spec.runtimeClassName"), "nvidia");
    CHECK_TEXT(kube_text(container(plain, "learner"), "image"), "ours/learner");
    cr_assert(!kube_get(plain, "spec.runtimeClassName"));
}

Test(kube_objects, the_first_of_several_learners_brings_what_they_share)
{
    AUTO(arena) arena = arena_new();
    const struct site site = given_site(arena, "shared_storage: {class: nfs}, network_policy: true");
    const char *fields = "cpus: 1, memory: 1GB, learners: 2, disk: 1GiB";
    const struct launch first = given_launch(arena, fields, 1), second = given_launch(arena, fields, 2);
    const struct launch alone = given_launch(arena, "cpus: 1, memory: 1GB", 1);
    json_auto_t *pod = pod_of(&site, second);
    json_auto_t *service = objects_service(&site, &first, "u");
    json_auto_t *claim = objects_claim(&site, &first, "u");
    json_auto_t *policy = objects_network_policy(&site, &first, "u");
    CHECK_TEXT(kube_text(pod, "spec.hostname"), "learner-t-abc-1");
    CHECK_TEXT(kube_text(pod, "spec.subdomain"), kube_text(service, "metadata.name"));
    CHECK_JSON(kube_get(pod, "spec.dnsConfig.searches"), "['learner-t-abc.ml.svc.cluster.local']");
    CHECK_TEXT(kube_text(kube_find(pod, "spec.volumes", "name", "job"), "persistentVolumeClaim.claimName"),
               kube_text(claim, "metadata.name"));
    CHECK_JSON(kube_get(claim, "spec"), "{'accessModes': ['ReadWriteMany'], 'storageClassName': 'nfs', "
                                        "'resources': {'requests': {'storage': '1073741824'}}}");
#define GANG "{'matchLabels': {'ffdl/installation': 'prod', 'ffdl/attempt': '70'}}"
    CHECK_JSON(kube_get(policy, "spec"), "{'podSelector': " GANG ", 'policyTypes': ['Ingress', 'Egress'], "
                                         "'ingress': [{'from': [{'podSelector': " GANG "}]}], "
                                         "'egress': [{'to': [{'podSelector': " GANG "}]}]}");
    for (const struct launch *const *other = (const struct launch *[]){ &second, &alone, NULL }; *other; other++)
        cr_assert(!objects_service(&site, *other, "u") && !objects_claim(&site, *other, "u") &&
                  !objects_network_policy(&site, *other, "u"));
}

Test(kube_objects, a_volume_is_a_part_of_the_operators_claim_whose_files_keep_their_group)
{
    AUTO(arena) arena = arena_new();
    const struct site site = given_site(arena, "volumes: {/srv/a: claim-a, /srv/b: claim-b}"),
                      bare = given_site(arena, "");
    const struct launch launch = given_launch(arena,
                                              "cpus: 1, memory: 1GB, data_stores: [{type: mount_volume, "
                                              "connection: {path: /srv/b/team}, training_data: {container: cats}}]",
                                              1);
    json_auto_t *pod = pod_of(&site, launch);
    CHECK_JSON(kube_find(container(pod, "learner"), "volumeMounts", "name", "volume-1"),
               "{'name': 'volume-1', 'subPath': 'team/cats', 'mountPath': '/mnt/data/cats', 'readOnly': true}");
    CHECK_JSON(kube_get(kube_find(pod, "spec.volumes", "name", "volume-1"), "persistentVolumeClaim"),
               "{'claimName': 'claim-b', 'readOnly': true}");
    cr_assert(!kube_find(pod, "spec.volumes", "name", "volume-0") && !kube_get(pod, "spec.securityContext.fsGroup"));
    CHECK_ERR(objects_pod(&bare, &launch, NULL, &(json_t *){ NULL }), ERR_INVALID, "no longer has volumes");
}

Test(kube_objects, each_folder_that_the_learner_is_given_of_the_jobs_is_made_before_the_runner_starts)
{
    AUTO(arena) arena = arena_new();
    const struct site site = given_site(arena, "");
    json_auto_t *pod = pod_of(&site, given_launch(arena, "cpus: 1, memory: 1GB", 1));
    const json_t *mounts = kube_get(container(pod, "learner"), "volumeMounts");
    int folders = 0;
    for (size_t i = 0; i < json_array_size(mounts); i++) {
        const json_t *mount = json_array_get(mounts, i);
        if (strcmp(json_member_text(mount, "name"), "job") != 0)
            continue;
        cr_assert(kube_find(container(pod, "runner"), "volumeMounts", "subPath", json_member_text(mount, "subPath")));
        folders++;
    }
    cr_assert_eq(folders, 2);
}
