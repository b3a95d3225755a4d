/* What the server reads besides a job: its operator's files, a login's headers, and what runners and Kubernetes send.
 * The first byte picks one. */
#include "fuzz.h"

#include "api/credentials.h"
#include "backup/parcel.h"
#include "base/text.h"
#include "gpus/sources.h"
#include "job/checkpoint.h"
#include "job/runner_protocol.h"
#include "job/use.h"
#include "kube/watch.h"
#include "kube_executor/verdict.h"
#include "vault/api_token.h"

static void try_settings(struct arena *arena, struct input input)
{
    struct settings settings = { .elsewhere = true };
    if (!fuzz_accepts(settings_read_file(arena, fuzz_file(arena, "config.yml", input.bytes, input.count), &settings)))
        return;
    json_auto_t *stored = offer_to_json(&settings.offer);
    struct offer offer = offer_from_json(arena, stored);
    json_auto_t *again = offer_to_json(&offer);
    FUZZ_CHECK(json_equal(stored, again));
}

/* A spec that is refused must give nothing. The driver's library is in a folder that the spec calls $. */
static void try_cdi(struct arena *arena, struct input input)
{
    AUTO_BUF spec = { 0 };
    for (size_t i = 0; i < input.count; i++)
        input.bytes[i] == '$' ? buf_puts(&spec, fuzz_folder()) : buf_append(&spec, &input.bytes[i], 1);
    fuzz_file(arena, "libcuda.so.1", "", 0);
    fuzz_file(arena, "nvidia.yaml", buf_text(&spec), spec.length);
    struct survey survey = { .arena = arena, .gpus = &(struct gpu){ .card.uuid = "GPU-0" }, .n_gpus = 1 };
    if (!fuzz_accepts(cdi_read(&survey, (const char *[]){ fuzz_folder(), NULL })))
        FUZZ_CHECK(!survey.cdi_spec && !survey.common.n_devices && !survey.gpus->own.n_devices);
    FUZZ_CHECK(!grant_has(&survey.common, "/dev/nvidia0"));
}

/* The first line is the label, and the rest is the list of sums. Every other file is empty. */
static void try_backup(struct arena *arena, struct input input)
{
    size_t line = strcspn(input.text, "\n"), rest = MIN(line + 1, input.count);
    fuzz_file(arena, PARCEL_LABEL, input.bytes, line);
    fuzz_file(arena, "SHA256SUMS", input.bytes + rest, input.count - rest);
    for (const char *const *name = WORDS(PARCEL_INDEX, PARCEL_DUMP, PARCEL_KEY); *name; name++)
        fuzz_file(arena, *name, "", 0);
    struct parcel parcel;
    FUZZ_CHECK(!fuzz_accepts(parcel_open(arena, fuzz_folder(), &parcel)) || (parcel.taken_at && parcel.objects == 0));
}

static void try_login(struct arena *arena, struct input input)
{
    struct credentials given;
    if (credentials_read_basic(arena, input.text, &given))
        FUZZ_CHECK(*given.user && !strchr(given.user, ':') && text_is_utf8(given.user));
    const char *bearer = credentials_after(arena, input.text, "Bearer");
    FUZZ_CHECK(!api_token_is_one(bearer) || text_starts_with(bearer, "ffdl_"));
    const char *user = credentials_read_identity(arena, input.text);
    FUZZ_CHECK(!user || (*user && !strpbrk(user, ";=")));
}

static void try_event(struct arena *arena, struct input input)
{
    json_auto_t *json = json_loads(input.text, 0, NULL);
    struct job_change change, again;
    if (fuzz_accepts(job_change_from_json(arena, json, &change))) {
        json_auto_t *written = job_change_to_json(&change);
        FUZZ_CHECK(fuzz_accepts(job_change_from_json(arena, written, &again)) && again.event == change.event &&
                   again.ending == change.ending && again.at_ms == change.at_ms);
    }
    struct use use = use_from_json(json_object_get(json, "use"));
    for (enum use_kind kind = 0; kind < USE_KIND_COUNT; kind++)
        FUZZ_CHECK(level_mean(&use.levels[kind]) >= 0);
    json_decref(use_to_json(&use));
}

static void try_snapshot(struct arena *arena, struct input input)
{
    json_auto_t *json = json_loads(input.text, 0, NULL);
    struct checkpoint checkpoint, again;
    if (!fuzz_accepts(checkpoint_from_json(arena, json, &checkpoint)))
        return;
    json_auto_t *written = checkpoint_to_json(&checkpoint);
    FUZZ_CHECK(fuzz_accepts(checkpoint_from_json(arena, written, &again)) && again.count == checkpoint.count);
    FUZZ_CHECK(checkpoint_bytes(&again) >= 0 && checkpoint_bytes(&again) <= CHECKPOINT_BYTES_MAX);
}

static void try_kubeconfig(struct arena *arena, struct input input)
{
    struct kube_config config;
    if (fuzz_accepts(kube_config_parse(arena, "/a/config", input.bytes, input.count, NULL, &config)))
        FUZZ_CHECK(!text_empty(config.server) && !text_ends_with(config.server, "/"));
}

static void hear_pod(void *context, const json_t *pod, bool deleted)
{
    (void)context, (void)deleted;
    int64_t millicpus = kube_pod_request(pod, "cpu", 1000);
    FUZZ_CHECK(millicpus >= 0 && millicpus <= KUBE_QUANTITY_MAX);
    kube_time(kube_text(pod, "metadata.creationTimestamp"));
    AUTO_BUF digest = { 0 };
    verdict_digest(NULL, pod, &digest);
}

static void try_watch(struct arena *arena, struct input input)
{
    (void)arena;
    AUTO_WATCH watch = { .hear = hear_pod };
    size_t half = input.count / 2;
    err_free(kube_watch_feed(&watch, input.bytes, half)
                 ?: kube_watch_feed(&watch, input.bytes + half, input.count - half));
}

void fuzz(struct arena *arena, struct input input)
{
    static void (*const parsers[])(struct arena *, struct input) = {
        try_settings, try_cdi, try_backup, try_login, try_event, try_snapshot, try_kubeconfig, try_watch,
    };
    unsigned choice = fuzz_choose(&input, COUNT(parsers));
    parsers[choice](arena, input);
}
