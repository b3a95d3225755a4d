/* Holding a manifest against what this platform has. */
#include <math.h>

#include "api/offer.h"
#include "api/submission.h"

enum { DEFAULT_MILLICPUS = 8000, DEFAULT_MEMORY_GB = 60, MEMORY_MB_MIN = 16 };

static void check_framework(struct findings *findings, const struct offer *offer, const struct yml *block,
                            const struct manifest *manifest)
{
    const struct framework *framework;
    const char *image;
    if (manifest->framework &&
        findings_check(findings, yml_get(block, "name"),
                       offer_find_framework(offer, manifest->framework, &framework)) &&
        manifest->framework_version)
        findings_check(findings, yml_get(block, "version"),
                       framework_image(findings->arena, framework, manifest->framework_version, &image));
}

static void check_volumes(struct findings *findings, const struct offer *offer, const struct yml *list,
                          const struct manifest *manifest)
{
    for (size_t i = 0; i < manifest->n_stores; i++) {
        const char *path = manifest->stores[i].connection.path;
        if (path)
            findings_check(findings, yml_get(yml_get(list->items[i], "connection"), "path"),
                           offer_find_volume(findings->arena, offer, path, &(struct volume_path){ 0 }));
    }
}

static struct err *largest_node(struct http_request *request, const char *gpu_type, struct resources *most,
                                struct cards *all_cards)
{
    struct node *nodes;
    size_t count;
    TRY(db_nodes(worker_of(request)->db, request->arena, &nodes, &count));
    if (count == 0)
        return err_new(ERR_UNAVAILABLE, "no scheduler has run on this database yet; start `ffdl-server scheduler`");
    for (const struct node *node = nodes; node < nodes + count; node++) {
        int64_t gpus = cards_count_of_type(node->cards, gpu_type);
        most->millicpus = MAX(most->millicpus, node->size.millicpus);
        most->memory_bytes = MAX(most->memory_bytes, node->size.memory_bytes);
        most->gpus = MAX(most->gpus, gpus);
        for (size_t i = 0; i < node->cards.count; i++)
            *ARENA_PUSH(request->arena, all_cards->items, all_cards->count) = node->cards.items[i];
    }
    return NULL;
}

static void fill_defaults(struct manifest *manifest, const struct resources *most)
{
    if (manifest->millicpus == 0)
        manifest->millicpus = MIN(DEFAULT_MILLICPUS, most->millicpus);
    if (manifest->memory.value != 0)
        return;
    int64_t most_mb = most->memory_bytes / MIB;
    manifest->memory = (struct size){ DEFAULT_MEMORY_GB, SIZE_GB };
    if (size_bytes(manifest->memory) > most->memory_bytes)
        manifest->memory = (struct size){ (double)most_mb, SIZE_MB };
}

static void check_gpus(struct findings *findings, const struct yml *root, const struct manifest *manifest,
                       const struct resources *most, struct cards cards)
{
    const struct yml *gpus = yml_get(root, "gpus");
    const char *has = cards_describe(findings->arena, cards);
    if (manifest->gpus == 0)
        return;
    if (cards.count == 0)
        findings_refuse(findings, gpus,
                        "this platform has 0 GPUs to give, with %g CPUs and %ldMB of memory; write `gpus: 0`",
                        (double)most->millicpus / 1000, (long)(most->memory_bytes / MIB));
    else if (most->gpus == 0)
        findings_refuse(findings, yml_get(root, "gpu_type"),
                        "no card here is a '%s'; this platform has %s; name one of those, or leave it out for any",
                        manifest->gpu_type, has);
    else if (manifest->gpus != floor(manifest->gpus))
        findings_refuse(findings, gpus, "a card is not shared; this platform has %s; write a whole number up to %ld",
                        has, (long)most->gpus);
    else if (manifest->gpus > (double)most->gpus)
        findings_refuse(findings, gpus, "no machine here has that many%s; this platform has %s; ask for %ld or fewer",
                        manifest->gpu_type ? " of that type" : "", has, (long)most->gpus);
}

static void check_resources(struct findings *findings, const struct yml *root, const struct manifest *manifest,
                            const struct resources *most)
{
    struct resources needs = job_needs(manifest);
    const struct yml *memory = yml_get(root, "memory") ?: root;
    double cpus = (double)most->millicpus / 1000;
    long memory_mb = most->memory_bytes / MIB;
    if (manifest->learners > 1)
        findings_refuse(findings, yml_get(root, "learners"),
                        "this release runs one learner for each job; write `learners: 1`");
    if (needs.millicpus > most->millicpus)
        findings_refuse(findings, yml_get(root, "cpus"), "no machine here has that many; ask for %g or fewer", cpus);
    if (needs.memory_bytes > most->memory_bytes)
        findings_refuse(findings, memory, "no machine here has that much; ask for %ldMB or less", memory_mb);
    if (needs.memory_bytes < MEMORY_MB_MIN * MIB)
        findings_refuse(findings, memory, "too little memory to start a container; ask for at least %dMB",
                        MEMORY_MB_MIN);
}

struct err *admit(struct http_request *request, struct submission *submission)
{
    struct findings *findings = &submission->findings;
    struct manifest *manifest = &submission->job.spec;
    const struct yml *root = submission->root;
    const struct offer *offer = NULL;
    struct resources most = { 0 };
    struct cards cards = { 0 };
    TRY(api_offer(request, &offer));
    TRY(largest_node(request, manifest->gpu_type, &most, &cards));
    check_framework(findings, offer, yml_get(root, "framework"), manifest);
    check_volumes(findings, offer, yml_get(root, "data_stores"), manifest);
    check_gpus(findings, root, manifest, &most, cards);
    fill_defaults(manifest, &most);
    check_resources(findings, root, manifest, &most);
    return NULL;
}
