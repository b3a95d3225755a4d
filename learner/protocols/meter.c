#include "protocols/meter.h"

#include <float.h>

#define REQUESTS "ffdl_model_requests_total"
#define SECONDS "ffdl_model_request_seconds"

void meter_count(struct meter *meter, enum protocol protocol, bool grpc, enum status status, double seconds)
{
    meter->requests[protocol][grpc][status - STATUS_OK]++;
    if (status == STATUS_OK)
        histogram_observe(&meter->seconds, seconds);
}

struct err *meter_reward(struct meter *meter, double reward)
{
    if (!(fabs(reward) <= FLT_MAX))
        return err_new(ERR_INVALID, "`reward` must be a number that a 32-bit float can hold");
    meter->feedback++;
    meter->reward += reward;
    return NULL;
}

static void print_requests(const struct meter *meter, enum protocol protocol, bool grpc, struct buf *out)
{
    const int64_t *counts = meter->requests[protocol][grpc];
    for (int i = 0; i < (int)COUNT(meter->requests[0][0]); i++) {
        char code[16];
        if (i > 0 && counts[i] == 0)
            continue;
        snprintf(code, sizeof code, "%d", STATUS_OK + i);
        prometheus_sample(out, REQUESTS,
                          LABELS("protocol", protocol == PROTOCOL_V2 ? "v2" : "seldon", "transport",
                                 grpc ? "grpc" : "rest", "code", code),
                          (double)counts[i]);
    }
}

static void print_counter(struct buf *out, const char *name, const char *help, double count)
{
    prometheus_family(out, name, PROMETHEUS_COUNTER, help);
    prometheus_sample(out, name, NULL, count);
}

void meter_print(const struct meter *meter, const struct batcher *batcher, const struct front_figures *figures,
                 struct buf *out)
{
    prometheus_family(out, REQUESTS, PROMETHEUS_COUNTER, "Requests for predictions, by HTTP's code for their end.");
    for (enum protocol protocol = 0; protocol < PROTOCOL_COUNT; protocol++) {
        print_requests(meter, protocol, false, out);
        print_requests(meter, protocol, true, out);
    }
    prometheus_family(out, SECONDS, PROMETHEUS_HISTOGRAM, "From a request's last byte to its answer.");
    prometheus_histogram(out, SECONDS, NULL, &meter->seconds);
    print_counter(out, "ffdl_model_abandoned_total", "Requests whose client left before the answer.", meter->abandoned);
    print_counter(out, "ffdl_model_batches_total", "Runs of the model.", batcher->batches_run);
    print_counter(out, "ffdl_model_samples_total", "Samples in those, or characters written.", batcher->steps_run);
    print_counter(out, "ffdl_model_run_seconds_total", "The time that those runs took.", batcher->seconds_run);
    print_counter(out, "ffdl_model_feedback_total", "Messages of feedback.", meter->feedback);
    prometheus_gauge(out, "ffdl_model_feedback_reward", "The sum of their rewards.", meter->reward);
    prometheus_gauge(out, "ffdl_model_waiting_requests", "Requests that wait for the model.",
                     (double)batcher->questions);
    prometheus_gauge(out, "ffdl_model_held_bytes", "Memory that requests and replies hold.",
                     (double)figures->held_bytes);
    prometheus_gauge(out, "ffdl_model_connections", "Open connections.", (double)figures->connections);
    prometheus_process(out);
}
