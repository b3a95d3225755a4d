#include <string.h>

#include "api/call.h"
#include "base/text.h"
#include "job/runner_protocol.h"

static struct err *api_health(struct http_request *request)
{
    http_respond(request, 200, "text/plain", "OK");
    return NULL;
}

/* clang-format off */
static const struct route {
    const char *method, *pattern;
    enum access access;
    http_step *handle;
} routes[] = {
    { "GET",    "/health",                       ACCESS_ANYONE,     api_health },
    { "POST",   "/v1/models",                    ACCESS_USER,       api_submit },
    { "GET",    "/v1/models",                    ACCESS_USER,       api_list },
    { "GET",    "/v1/models/{id}",               ACCESS_OWNER,      api_show },
    { "PATCH",  "/v1/models/{id}",               ACCESS_OWNER,      api_halt },
    { "DELETE", "/v1/models/{id}",               ACCESS_OWNER,      api_delete },
    { "GET",    "/v1/models/{id}/logs",          ACCESS_LOG_READER, api_logs },
    { "GET",    "/v1/models/{id}/definition",    ACCESS_OWNER,      api_definition },
    { "GET",    "/v1/models/{id}/trained_model", ACCESS_OWNER,      api_trained_model },
    { "GET",    RUNNER_ROUTE_ASSIGNMENT,         ACCESS_RUNNER,     api_runner_assignment },
    { "GET",    RUNNER_ROUTE_DEFINITION,         ACCESS_RUNNER,     api_definition },
    { "POST",   RUNNER_ROUTE_EVENTS,             ACCESS_RUNNER,     api_runner_event },
    { "POST",   RUNNER_ROUTE_LOG,                ACCESS_RUNNER,     api_runner_log },
    { "GET",    RUNNER_ROUTE_LOG,                ACCESS_RUNNER,     api_logs },
};
/* clang-format on */

/* The path may have a slash at its end. */
static bool matches(struct arena *arena, const char *pattern, const char *path, const char **id)
{
    while (*pattern) {
        size_t part = strcspn(path, "/");
        if (text_starts_with(pattern, "{id}") && part > 0) {
            *id = arena_copy(arena, path, part);
            pattern += strlen("{id}");
            path += part;
        } else if (*pattern++ != *path++) {
            return false;
        }
    }
    return !*path || text_equal(path, "/");
}

struct err *api_route(struct http_request *request)
{
    const char *method = text_equal(request->method, "HEAD") ? "GET" : request->method;
    AUTO_BUF allowed = { 0 };
    request->state = ARENA_NEW(request->arena, struct call, 1);
    for (const struct route *route = routes; route < routes + COUNT(routes); route++) {
        const char *id = NULL;
        if (!matches(request->arena, route->pattern, request->path, &id))
            continue;
        if (text_equal(route->method, method)) {
            TRY(access_check(request, route->access, id));
            return route->handle(request);
        }
        buf_printf(&allowed, "%s%s", allowed.length > 0 ? ", " : "", route->method);
    }
    if (allowed.length == 0) {
        reply_misrouted(request, 404, 404, "there is no such path; jobs are under /v1/models");
        return NULL;
    }
    reply_misrouted(request, 405, 405, arena_printf(request->arena, "this path takes only %s", allowed.data));
    http_add_header(request, "Allow", allowed.data);
    return NULL;
}
