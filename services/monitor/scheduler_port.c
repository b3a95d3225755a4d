#include "monitor/scheduler_port.h"

#include <stdlib.h>

#include "monitor/curfew.h"
#include "monitor/probes.h"
#include "monitor/pulse.h"
#include "prometheus/prometheus.h"

struct scheduler_port {
    struct http_service service;
    struct executor *executor;
    struct vitals *vitals;
    struct http_server *server;
};

static void answer_metrics(struct http_request *request, struct vitals *vitals)
{
    AUTO_BUF text = { 0 };
    probe_write_metrics(&text, vitals_read(vitals));
    pulse_write(&text);
    http_respond(request, 200, PROMETHEUS_CONTENT_TYPE, buf_text(&text));
}

/* Every request is answered here, so the workers have nothing to do. */
static bool answer(void *context, struct http_request *request)
{
    const struct scheduler_port *port = context;
    if (probe_is_for(request, "/livez"))
        probe_answer_live(request, pulse_is_stuck() ? "a pass of the scheduler does not end" : NULL);
    else if (probe_is_for(request, "/readyz"))
        probe_answer_ready(request, vitals_read(port->vitals), curfew_has_begun(),
                           executor_trouble(port->executor, request->arena));
    else if (probe_is_for(request, "/metrics"))
        answer_metrics(request, port->vitals);
    else
        http_respond(request, 404, "text/plain", "A scheduler answers only GET /livez, /readyz and /metrics.\n");
    return true;
}

static void *worker_new(void *context)
{
    return context;
}

static void worker_free(void *worker)
{
    (void)worker;
}

static void refuse(struct http_request *request, const struct err *err)
{
    (void)err;
    http_respond(request, 400, "text/plain", "That request will not do.\n");
}

struct err *scheduler_port_open(const struct settings *settings, struct executor *executor, const char *host,
                                int number, struct scheduler_port **out)
{
    AUTO(scheduler_port) port = memory_new(sizeof *port);
    port->executor = executor;
    port->service = (struct http_service){
        .context = port, .worker_new = worker_new, .worker_free = worker_free, .refuse = refuse, .at_once = answer
    };
    const struct http_port where = { .host = host,
                                     .number = number,
                                     .limits = {
                                         .connections = 64, .per_address = 16, .per_user = 16, .idle_seconds = 60 } };
    TRY(vitals_start(settings, &port->vitals));
    TRY(http_server_start(&port->service, &where, &port->server));
    *out = TAKE(port);
    return NULL;
}

void scheduler_port_free(struct scheduler_port *port)
{
    http_server_cleanup(&port->server);
    vitals_cleanup(&port->vitals);
    free(port);
}
