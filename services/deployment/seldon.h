/* A SeldonDeployment that serves a model from its store, for a cluster that runs Seldon Core 1. Pure. */
#pragma once

#include "deployment/deployment.h"

#define SELDON_DEFAULT_IMAGE "ffdl-learner:" FFDL_VERSION

struct seldon_order {
    const char *name, *image;
    int replicas;
    const struct revision *revision;
    struct data_store results; /* the job's; its keys are not read */
};

json_t *seldon_describe(struct arena *arena, const struct seldon_order *order);
