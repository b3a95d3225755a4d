/* The answers to /livez and /readyz, and the metrics that every part has. None waits for anything. */
#pragma once

#include "http_server/http_server.h"
#include "monitor/vitals.h"

/* Whether this is a GET or HEAD of exactly that path. */
bool probe_is_for(const struct http_request *request, const char *path);
/* `fault` is why the part should be started again, or NULL. */
void probe_answer_live(struct http_request *request, const char *fault);
/* `trouble` is that of this process's own executor, or NULL. Another's does not stop an API from taking jobs.
 * It names no other cause, since anyone may ask: the log has that. */
void probe_answer_ready(struct http_request *request, struct vital_signs signs, bool stopping, const char *trouble);
void probe_write_metrics(struct buf *out, struct vital_signs signs);
