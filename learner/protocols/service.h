/* Seldon's protocol and the Open Inference Protocol, each over REST and gRPC, for one model. It sees whole requests in
 * memory, and so can be driven without a socket. docs/model-server.md describes what it answers. */
#pragma once

#include "front/front.h"
#include "served/served.h"

struct service_settings {
    const char *name;         /* of the model */
    const char *metrics_path; /* another beside /metrics, or NULL */
    int64_t waiting_max;      /* requests */
    int64_t request_bytes;    /* the front's limit, from which those on a decoded request follow */
};

/* It lives in `arena`, and borrows the rest. */
struct front_service service_new(struct arena *arena, const struct served *served,
                                 const struct service_settings *settings, const struct front_figures *figures);
