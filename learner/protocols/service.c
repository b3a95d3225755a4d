/* A request's way from its route, through the batcher, to its reply or its refusal. */
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "protocols/request.h"

#define MODELS "/v2/models/"
#define VERSIONS "/versions/"

enum { SMALL_REPLY_BYTES = 1000 };
enum { WAITING_LARGEST = 10 }; /* as much work may wait as so many of the largest requests make */

/* A path as the routes write it. */
struct address {
    const char *path;
    const char *model, *version; /* or NULL */
};

static const char *take_segment(struct arena *arena, const char **rest, const char *lead)
{
    if (!text_starts_with(*rest, lead))
        return NULL;
    const char *start = *rest + strlen(lead);
    *rest = strchrnul(start, '/');
    return arena_copy(arena, start, *rest - start);
}

static struct address read_address(const struct service *service, const struct exchange *exchange)
{
    static const char *const of_a_model[] = { MODELS "{model}/infer", MODELS "{model}/ready", MODELS "{model}" };
    const char *rest = exchange->path ? exchange->path : "";
    struct address address = { .path = text_equal(rest, service->settings.metrics_path) ? "/metrics" : rest };
    address.model = take_segment(exchange->arena, &rest, MODELS);
    address.version = address.model ? take_segment(exchange->arena, &rest, VERSIONS) : NULL;
    for (size_t i = 0; address.model && i < COUNT(of_a_model); i++)
        if (text_equal(rest, of_a_model[i] + strlen(MODELS "{model}")))
            address.path = of_a_model[i];
    return address;
}

static bool allows(const struct route *route, const struct exchange *exchange)
{
    return !route->method || text_equal(route->method, text_equal(exchange->method, "HEAD") ? "GET" : exchange->method);
}

/* One with another method, if there is no better. */
static const struct route *find_route(const struct exchange *exchange, const char *path)
{
    const struct route *found = NULL;
    for (const struct route *route = routes; route->path && !(found && allows(found, exchange)); route++)
        if (!route->method == exchange->grpc && text_equal(route->path, path))
            found = route;
    return found;
}

static struct request *request_new(struct service *service, struct exchange *exchange, const char *path)
{
    struct request *request = exchange->work ? exchange->work : ARENA_NEW(exchange->arena, struct request, 1);
    *request = (struct request){ question_new(exchange->arena), service, exchange, find_route(exchange, path),
                                 .start = clock_seconds() };
    return exchange->work = request;
}

static void finish(const struct request *request, enum status status)
{
    if (request->route && request->route->write)
        meter_count(&request->service->meter, request->route->protocol, request->exchange->grpc, status,
                    clock_seconds() - request->start);
    exchange_finish(request->exchange, status);
}

static void refuse(const struct request *request, enum status status, const char *raw_message)
{
    struct exchange *exchange = request->exchange;
    const char *message = text_printable(exchange->arena, raw_message);
    buf_truncate(&exchange->reply, 0);
    if (exchange->grpc)
        buf_puts(&exchange->reply, message);
    else if (request->route && request->route->protocol == PROTOCOL_SELDON)
        rest_reply(request,
                   json_pack("{s{si si ss ss}}", "status", "status", 1, "code", -1, "reason",
                             status < STATUS_INTERNAL ? "MICROSERVICE_BAD_DATA" : "MICROSERVICE_INTERNAL_ERROR", "info",
                             message));
    else
        rest_reply(request, json_pack("{ss}", "error", message));
    finish(request, status);
}

/* Takes over `err`. */
static void fail(const struct request *request, struct err *err)
{
    static const enum status statuses[ERR_KIND_COUNT] = {
        [ERR_INVALID] = STATUS_INVALID, [ERR_NOT_FOUND] = STATUS_NOT_FOUND, [ERR_UNAVAILABLE] = STATUS_UNAVAILABLE
    };
    AUTO(err) owned = err;
    if (!statuses[owned->kind])
        log_warning("%s", owned->message);
    refuse(request, statuses[owned->kind] ? statuses[owned->kind] : STATUS_INTERNAL, owned->message);
}

static void on_answer(struct question *question)
{
    const struct request *request = (struct request *)question;
    if (question->err) {
        fail(request, TAKE(question->err));
        return;
    }
    buf_reserve(&request->exchange->reply, SMALL_REPLY_BYTES);
    request->route->write(request);
    finish(request, STATUS_OK);
}

static struct err *handle(struct request *request, const struct address *address)
{
    struct service *service = request->service;
    TRY(address->model ? request_check_model(request, address->model, address->version) : NULL);
    TRY(request->route->write ? batcher_check_room(&service->batcher, 0) : NULL); /* before the cost of reading it */
    TRY(request->route->handle(request));
    if (!request->route->write) {
        finish(request, STATUS_OK);
        return NULL;
    }
    TRY(served_accept(service->served, &request->question));
    return batcher_add(&service->batcher, &request->question);
}

static void refuse_route(const struct request *request)
{
    struct exchange *exchange = request->exchange;
    struct arena *arena = exchange->arena;
    if (request->route) {
        exchange->allow = request->route->method;
        refuse(request, STATUS_WRONG_METHOD, arena_printf(arena, "use %s for this path", exchange->allow));
    } else if (exchange->grpc) {
        refuse(request, STATUS_UNIMPLEMENTED, arena_printf(arena, "there is no method %.200s", exchange->path));
    } else {
        refuse(request, STATUS_NOT_FOUND,
               arena_printf(arena, "there is no %.200s; post to /v2/models/%s/infer or /api/v1.0/predictions",
                            exchange->path, request->service->settings.name));
    }
}

static void serve(void *service, struct exchange *exchange)
{
    struct address address = read_address(service, exchange);
    struct request *request = request_new(service, exchange, address.path);
    struct err *err = NULL;
    if (!request->route || !allows(request->route, exchange))
        refuse_route(request);
    else if (exchange->encoding && !text_equal(exchange->encoding, "identity"))
        refuse(request, STATUS_UNSUPPORTED, "the body is compressed; send it as it is");
    else if ((err = handle(request, &address)))
        fail(request, err);
    exchange->work_bytes = request->question.bytes;
}

static void refuse_for_front(void *service, struct exchange *exchange, enum status status, const char *message)
{
    refuse(request_new(service, exchange, read_address(service, exchange).path), status, message);
}

static void abandon(void *context, struct exchange *exchange)
{
    struct service *service = context;
    struct request *request = exchange->work;
    batcher_remove(&service->batcher, &request->question);
    service->meter.abandoned++;
}

static void work(void *service)
{
    batcher_run(&((struct service *)service)->batcher);
}

static bool has_work(void *service)
{
    return ((struct service *)service)->batcher.questions > 0;
}

struct front_service service_new(struct arena *arena, const struct served *served,
                                 const struct service_settings *settings, const struct front_figures *figures)
{
    struct service *service = ARENA_NEW(arena, struct service, 1);
    *service = (struct service){ served, *settings, .figures = figures };
    service->batcher =
        (struct batcher){ served, settings->waiting_max, WAITING_LARGEST * served->steps_max, .done = on_answer };
    batcher_start(arena, &service->batcher);
    return (struct front_service){ service, serve, refuse_for_front, abandon, work, has_work };
}
