/* The model server's metrics. `{ 0 }` is a new meter. */
#pragma once

#include "front/front.h"
#include "prometheus/prometheus.h"
#include "served/batcher.h"

enum protocol { PROTOCOL_V2, PROTOCOL_SELDON, PROTOCOL_COUNT };

struct meter {
    int64_t requests[PROTOCOL_COUNT][2][STATUS_UNAVAILABLE - STATUS_OK + 1]; /* by whether it is gRPC, and by status */
    struct histogram seconds;
    int64_t abandoned;
    int64_t feedback;
    double reward;
};

/* A request for a prediction has been answered or refused. */
void meter_count(struct meter *meter, enum protocol protocol, bool grpc, enum status status, double seconds);
/* ERR_INVALID unless a float can hold it. */
MUST_USE struct err *meter_reward(struct meter *meter, double reward);
void meter_print(const struct meter *meter, const struct batcher *batcher, const struct front_figures *figures,
                 struct buf *out);
