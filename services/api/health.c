#include "api/health.h"

#include <stdlib.h>

#include "base/log.h"
#include "monitor/curfew.h"
#include "monitor/probes.h"
#include "monitor/traffic.h"
#include "monitor/workload.h"
#include "prometheus/prometheus.h"

enum { CLOSING_SECONDS = 5 }; /* after the grace, for the steps and the webhooks that are under way */

struct health {
    struct vitals *vitals;
    struct traffic *traffic;
};

struct err *health_start(const struct settings *settings, struct health **out)
{
    const struct operating_settings *operating = &settings->operating;
    AUTO_FREE struct health *health = memory_new(sizeof *health);
    TRY(curfew_set((double)(operating->notice_seconds + operating->grace_seconds + CLOSING_SECONDS)));
    TRY(vitals_start(settings, &health->vitals));
    health->traffic = traffic_new();
    *out = TAKE(health);
    return NULL;
}

void health_free(struct health *health)
{
    vitals_free(health->vitals);
    traffic_free(health->traffic);
    free(health);
}

void health_count(const struct http_request *request, unsigned status, double seconds)
{
    if (request->worker) /* else it was a probe, answered at once */
        traffic_count(worker_of(request)->api->health->traffic, request->method,
                      call_of(request) ? call_of(request)->pattern : NULL, status, seconds);
}

/* Without `db`, or if that fails, there are still this process's own. */
static void answer_metrics(struct http_request *request, const struct health *health, struct db *db)
{
    AUTO_BUF text = { 0 };
    probe_write_metrics(&text, vitals_read(health->vitals));
    traffic_write(health->traffic, &text);
    if (db)
        log_err(err_wrap(workload_write(db, &text), "the metrics"));
    http_respond(request, 200, PROMETHEUS_CONTENT_TYPE, buf_text(&text));
}

bool health_answer_at_once(void *context, struct http_request *request)
{
    const struct api *api = context;
    const struct health *health = api->health;
    bool may_hear = !api->settings->api.tls.certificate || http_is_encrypted(request);
    if (probe_is_for(request, "/livez"))
        probe_answer_live(request, NULL);
    else if (probe_is_for(request, "/readyz"))
        probe_answer_ready(request, vitals_read(health->vitals), curfew_has_begun(), NULL);
    else if (probe_is_for(request, "/metrics") && may_hear && vitals_read(health->vitals).schema != CONDITION_OK)
        answer_metrics(request, health, NULL);
    else
        return false;
    return true;
}

/* This and the next are reached only by another spelling of the path, such as with a slash at its end. */
struct err *api_livez(struct http_request *request)
{
    probe_answer_live(request, NULL);
    return NULL;
}

struct err *api_readyz(struct http_request *request)
{
    probe_answer_ready(request, vitals_read(worker_of(request)->api->health->vitals), curfew_has_begun(), NULL);
    return NULL;
}

struct err *api_prometheus(struct http_request *request)
{
    answer_metrics(request, worker_of(request)->api->health, worker_of(request)->db);
    return NULL;
}
