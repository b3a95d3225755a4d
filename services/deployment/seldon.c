/* Seldon adds its init container only to its own kinds of server, so it is written out here: rclone, which copies its
 * first argument to its second, and learns of the store from a secret's variables. */
#include "deployment/seldon.h"

#include <inttypes.h>

#define NODE "model" /* of the graph, whose container must have the same name */
#define MODELS "/mnt/models"
#define VOLUME NODE "-provision-location"
#define INITIALIZER_IMAGE "seldonio/rclone-storage-initializer:1.17.1"
#define INITIALIZER_SECRET "seldon-rclone-secret"

static json_t *initializer(struct arena *arena, const struct seldon_order *order)
{
    const struct bucket_path results = order->results.results;
    const char *source = arena_printf(arena, "%s:%s/%s%s", order->results.connection.swift ? "swift" : "s3",
                                      results.bucket, results.prefix, order->revision->model.folder);
    return json_pack("{ss ss s[ss] s[{s{ss}}] s[{ss ss}]}", "name", NODE "-model-initializer", "image",
                     INITIALIZER_IMAGE, "args", source, MODELS, "envFrom", "secretRef", "name", INITIALIZER_SECRET,
                     "volumeMounts", "name", VOLUME, "mountPath", MODELS);
}

static json_t *resources(struct arena *arena, struct resources size)
{
    const char *memory = arena_printf(arena, "%" PRId64 "Mi", size.memory_bytes / MIB);
    return json_pack("{s{ss ss} s{ss}}", "requests", "cpu", arena_printf(arena, "%" PRId64 "m", size.millicpus),
                     "memory", memory, "limits", "memory", memory);
}

static json_t *server(struct arena *arena, const struct seldon_order *order)
{
    const char *file = arena_printf(arena, MODELS "/%s", order->revision->model.files[0]);
    return json_pack("{ss ss s[sssss] so s[{ss ss sb}]}", "name", NODE, "image", order->image, "command",
                     "ffdl-learner", "serve", file, "--host", "0.0.0.0", "resources",
                     resources(arena, order->revision->size), "volumeMounts", "name", VOLUME, "mountPath", MODELS,
                     "readOnly", true);
}

json_t *seldon_describe(struct arena *arena, const struct seldon_order *order)
{
    json_t *pod = json_pack("{s[{ss s{}}] s[o] s[o]}", "volumes", "name", VOLUME, "emptyDir", "initContainers",
                            initializer(arena, order), "containers", server(arena, order));
    json_t *predictor = json_pack("{ss si s{ss ss} s[{so}]}", "name", "default", "replicas", order->replicas, "graph",
                                  "name", NODE, "type", "MODEL", "componentSpecs", "spec", pod);
    return memory_check(json_pack("{ss ss s{ss s{ss}} s{s[o]}}", "apiVersion", "machinelearning.seldon.io/v1", "kind",
                                  "SeldonDeployment", "metadata", "name", order->name, "labels", "training_id",
                                  order->revision->job_id, "spec", "predictors", predictor));
}
