/* A trained model, as a results folder holds it: all that is needed to use it, with none of its data. */
#pragma once

#include "formats/weights.h"
#include "model/model.h"
#include "samples/schema.h"

#define TRAINED_LAST "model.safetensors"
#define TRAINED_BEST "best.safetensors"
#define TRAINED_ONNX "model.onnx"
#define TRAINED_CONFIG "model.config.json" /* a name that the user's own model file is unlikely to have */
#define TRAINED_SCHEMA "model.schema.json"
#define TRAINED_SUMMARY "summary.json"
#define TRAINED_CHARTS "tensorboard"

#define TRAINED_SCHEMA_BYTES_MAX GIB

struct trained {
    const char *folder, *weights; /* paths */
    const char *schema;           /* as schema_print() gave it */
    struct model model;
    const struct imported *bare; /* NULL, or a file that stands for the layers and the weights: see bare.h */
};

/* `path` is a results folder, which means its last model, or a file of weights in one. Sets the two paths alone. */
struct trained trained_locate(struct arena *arena, const char *path);
/* Sets the schema too. ERR_NOT_FOUND if the folder has none. */
MUST_USE struct err *trained_read_schema(struct arena *arena, struct trained *trained);
/* All of it. `model_file` takes the place of the folder's own, unless it is NULL. */
MUST_USE struct err *trained_open(struct arena *arena, const char *path, const char *model_file,
                                  struct trained *trained);
/* The same to predict with, for which `path` may also be a bare ONNX file or its folder. */
MUST_USE struct err *trained_open_any(struct arena *arena, const char *path, struct trained *trained);
/* Applies its layers to a batch of each of the schema's inputs. */
MUST_USE struct err *trained_build(const struct trained *trained, const struct schema *schema, struct graph *graph,
                                   struct value *const *inputs, struct value **scores);
/* Reserves the session's memory if this process may have it and `more_bytes`, and gives the program its weights. */
MUST_USE struct err *trained_load(const struct trained *trained, const struct device *device, struct session *session,
                                  const struct weights *weights, int64_t more_bytes);
