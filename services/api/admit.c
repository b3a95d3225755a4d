/* Holding a sound manifest against what this platform has. */
#include <math.h>

#include "api/admit.h"
#include "api/offer.h"
#include "base/text.h"

enum { DEFAULT_MILLICPUS = 8000, DEFAULT_MEMORY_GB = 60, MEMORY_MB_MIN = 16 };

static struct err *check_framework(struct http_request *request, const struct yml *root)
{
    const struct yml *name = yml_get(yml_get(root, "framework"), "name");
    const struct offer *offer = NULL;
    const struct framework *framework;
    TRY(api_offer(request, &offer));
    AUTO(err) err = offer_find_framework(offer, name->text, &framework);
    return err ? yml_refuse(name, "%s", err->message) : NULL;
}

static struct err *check_buckets(const struct yml *root, const struct manifest *manifest)
{
    for (size_t i = 0; i < manifest->n_stores; i++) {
        const struct data_store *store = &manifest->stores[i];
        bool reads = text_equal(store->data.bucket, JOB_SYSTEM_BUCKET);
        if (!store->connection.endpoint && (reads || text_equal(store->results.bucket, JOB_SYSTEM_BUCKET)))
            return yml_refuse(
                yml_get(yml_get(root, "data_stores")->items[i], reads ? "training_data" : "training_results"),
                "the bucket " JOB_SYSTEM_BUCKET " is the platform's own; use another");
    }
    return NULL;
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

static struct err *check_gpus(struct arena *arena, const struct yml *root, const struct manifest *manifest,
                              const struct resources *most, struct cards cards)
{
    const struct yml *gpus = yml_get(root, "gpus");
    const char *has = cards_describe(arena, cards);
    if (manifest->gpus == 0)
        return NULL;
    if (cards.count == 0)
        return yml_refuse(gpus, "this platform has 0 GPUs to give, with %g CPUs and %ldMB of memory; write `gpus: 0`",
                          (double)most->millicpus / 1000, (long)(most->memory_bytes / MIB));
    if (most->gpus == 0)
        return yml_refuse(yml_get(root, "gpu_type"),
                          "no card here is a '%s'; this platform has %s; name one of those, or leave it out for any",
                          manifest->gpu_type, has);
    if (manifest->gpus != floor(manifest->gpus))
        return yml_refuse(gpus, "a card is not shared; this platform has %s; write a whole number up to %ld", has,
                          (long)most->gpus);
    if (manifest->gpus > (double)most->gpus)
        return yml_refuse(gpus, "no machine here has that many%s; this platform has %s; ask for %ld or fewer",
                          manifest->gpu_type ? " of that type" : "", has, (long)most->gpus);
    return NULL;
}

static struct err *check_resources(const struct yml *root, const struct manifest *manifest,
                                   const struct resources *most)
{
    struct resources needs = job_needs(manifest);
    const struct yml *memory = yml_get(root, "memory") ? yml_get(root, "memory") : root;
    double cpus = (double)most->millicpus / 1000;
    long memory_mb = most->memory_bytes / MIB;
    if (manifest->learners > 1)
        return yml_refuse(yml_get(root, "learners"), "this release runs one learner for each job; write `learners: 1`");
    if (needs.millicpus > most->millicpus)
        return yml_refuse(yml_get(root, "cpus"), "no machine here has that many; ask for %g or fewer", cpus);
    if (needs.memory_bytes > most->memory_bytes)
        return yml_refuse(memory, "no machine here has that much; ask for %ldMB or less", memory_mb);
    if (needs.memory_bytes < MEMORY_MB_MIN * MIB)
        return yml_refuse(memory, "too little memory to start a container; ask for at least %dMB", MEMORY_MB_MIN);
    return NULL;
}

struct err *admit(struct http_request *request, const struct yml *root, struct manifest *manifest)
{
    struct resources most = { 0 };
    struct cards cards = { 0 };
    TRY(check_framework(request, root));
    TRY(check_buckets(root, manifest));
    TRY(largest_node(request, manifest->gpu_type, &most, &cards));
    TRY(check_gpus(request->arena, root, manifest, &most, cards));
    fill_defaults(manifest, &most);
    return check_resources(root, manifest, &most);
}
