#include "monitor/probes.h"

#include "base/text.h"
#include "prometheus/prometheus.h"

bool probe_is_for(const struct http_request *request, const char *path)
{
    return text_equal(request->path, path) &&
           (text_equal(request->method, "GET") || text_equal(request->method, "HEAD"));
}

static void answer(struct http_request *request, bool well, json_t *json)
{
    json_auto_t *owned = memory_check(json);
    http_add_header(request, "Cache-Control", "no-store");
    http_respond(request, well ? 200 : 503, "application/json",
                 arena_printf(request->arena, "%s\n", json_print(request->arena, owned)));
}

void probe_answer_live(struct http_request *request, const char *fault)
{
    answer(request, !fault, json_pack("{sb ss*}", "live", !fault, "fault", fault));
}

void probe_answer_ready(struct http_request *request, struct vital_signs signs, bool stopping, const char *trouble)
{
    bool ready = !stopping && !trouble && signs.database == CONDITION_OK && signs.schema == CONDITION_OK &&
                 signs.store == CONDITION_OK;
    answer(request, ready,
           json_pack("{sb sb ss ss ss sb ss*}", "ready", ready, "stopping", stopping, "database",
                     condition_name(signs.database), "schema", condition_name(signs.schema), "store",
                     condition_name(signs.store), "scheduler_leads", signs.led, "executor",
                     trouble
                         ?: signs.stalled ? "failing"
                                          : NULL));
}

void probe_write_metrics(struct buf *out, struct vital_signs signs)
{
    prometheus_family(out, "ffdl_build_info", PROMETHEUS_GAUGE, "Always 1; the label is this part's release.");
    prometheus_sample(out, "ffdl_build_info", LABELS("version", FFDL_VERSION), 1);
    prometheus_family(out, "ffdl_dependency_up", PROMETHEUS_GAUGE, "Whether what this part depends on works.");
    prometheus_sample(out, "ffdl_dependency_up", LABELS("dependency", "database"), signs.database == CONDITION_OK);
    prometheus_sample(out, "ffdl_dependency_up", LABELS("dependency", "schema"), signs.schema == CONDITION_OK);
    prometheus_sample(out, "ffdl_dependency_up", LABELS("dependency", "store"), signs.store == CONDITION_OK);
    prometheus_process(out);
}
