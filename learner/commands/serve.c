/* The verb `serve`. What a flag does not say is taken from the variables that Seldon and KServe give a container. */
#include "commands/commands.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "protocols/service.h"
#include "signals/signals.h"
#include "train/devices.h"

#define DEFAULT_FOLDER "/mnt/models"
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
#define SELDON "PREDICTIVE_UNIT_"

enum { REST_PORT = 9000, GRPC_PORT = 5000, PORT_MAX = 65535, NAME_BYTES_MAX = 128 };
enum { REQUESTS_HELD = 16 }; /* of the largest size */

static struct {
    const char *name, *host, *socket;
    int64_t port, grpc_port; /* -1 unless they are given */
    int64_t batch_size, samples, waiting, connections, request_mb;
    double timeout;
} given = { .port = -1,
            .grpc_port = -1,
            .batch_size = 64,
            .samples = 10000,
            .waiting = 1024,
            .connections = 4096,
            .request_mb = 16,
            .timeout = 60 };

const struct flag serve_flags[] = {
    { "name", "NAME", "What requests call the model (default: model)", .text = &given.name },
    { "host", "ADDRESS", "Where to listen (default: 127.0.0.1, or in a pod every address)", .text = &given.host },
    { "port", "N", "For REST (default: 9000; 0 picks a free one)", .integer = &given.port, .max = PORT_MAX },
    { "grpc_port", "N", "For gRPC (default: 5000)", .integer = &given.grpc_port, .max = PORT_MAX },
    { "socket", "PATH", "Listen at this Unix socket, and on only the ports that flags name", .text = &given.socket },
    { "batch_size", "N", "The most samples in one run of the model (default: 64)", .integer = &given.batch_size,
      .min = 1, .max = MODEL_BATCH_MAX },
    { "max_samples", "N", "In one request; for a model of text, characters (default: 10000)", .integer = &given.samples,
      .min = 1, .max = 1e7 },
    { "max_request_mb", "N", "MiB in one request (default: 16)", .integer = &given.request_mb, .min = 1, .max = 1024 },
    { "max_waiting", "N", "Requests that may wait for the model (default: 1024)", .integer = &given.waiting, .min = 1,
      .max = 1e6 },
    { "max_connections", "N", "That may be open (default: 4096)", .integer = &given.connections, .min = 1, .max = 1e6 },
    { "timeout_secs", "X", "For a request to arrive, and for a reply to be taken (default: 60)",
      .number = &given.timeout, .min = 0.1, .max = 3600 },
    { "model_name", "NAME", "KServe's word for --name", .text = &given.name },
    { "http_port", "N", "KServe's word for --port", .integer = &given.port, .max = PORT_MAX },
    DEVICE_FLAGS,
    { 0 },
};

/* The first of the NULL-terminated `names` that is set and not empty, or NULL. */
static const char *first_set(const char *const *names)
{
    while (*names && text_empty(getenv(*names)))
        names++;
    return *names;
}

#define FIRST_SET(...) first_set((const char *const[]){ __VA_ARGS__, NULL })

struct port {
    const char *use;
    int64_t number;       /* -1 for none */
    const char *variable; /* which gives it otherwise, or NULL */
    int fallback;
};

static struct err *settle_port(struct port *port)
{
    if (port->number >= 0 || given.socket)
        return NULL;
    port->number = port->fallback;
    if (port->variable &&
        (!text_to_int(getenv(port->variable), &port->number) || port->number < 0 || port->number > PORT_MAX))
        return err_new(ERR_INVALID, "$%s is not a port; set it to a number up to %d", port->variable, PORT_MAX);
    return NULL;
}

/* Each port answers everything, so two uses may share one. Appends where they are. */
static struct err *listen_at_ports(struct front *front, struct buf *places)
{
    struct port ports[] = {
        { "REST", given.port, FIRST_SET(SELDON "HTTP_SERVICE_PORT", SELDON "SERVICE_PORT", "PORT"), REST_PORT },
        { "gRPC", given.grpc_port, FIRST_SET(SELDON "GRPC_SERVICE_PORT"), GRPC_PORT },
        { "metrics", -1, FIRST_SET(SELDON "METRICS_SERVICE_PORT"), -1 },
    };
    bool in_pod = FIRST_SET("KUBERNETES_SERVICE_HOST", SELDON "ID", SELDON "SERVICE_PORT", SELDON "HTTP_SERVICE_PORT");
    const char *host = text_equal(given.host, "localhost") || (!given.host && !in_pod) ? "127.0.0.1" : given.host;
    const char *shown = host ? host : "0.0.0.0";
    for (struct port *port = ports; port < ports + COUNT(ports); port++) {
        TRY(settle_port(port));
        if (port->number < 0)
            continue;
        int number = (int)port->number;
        bool shared = false;
        for (const struct port *earlier = ports; earlier < port; earlier++)
            shared |= number > 0 && earlier->number == number;
        TRY(shared ? NULL : front_listen(front, host, &number));
        buf_printf(places, strchr(shown, ':') ? "%s[%s]:%d (%s)" : "%s%s:%d (%s)", places->length > 0 ? ", " : "",
                   shown, number, port->use);
    }
    return NULL;
}

static struct err *read_settings(struct service_settings *settings)
{
    const char *unit = getenv(SELDON "ID");
    *settings = (struct service_settings){
        .name = given.name         ? given.name
                : text_empty(unit) ? "model"
                                   : unit,
        .metrics_path = getenv(SELDON "METRICS_ENDPOINT"),
        .waiting_max = given.waiting,
        .request_bytes = given.request_mb * MIB,
    };
    size_t length = strspn(settings->name, NAME_LETTERS);
    if (length == 0 || length > NAME_BYTES_MAX || settings->name[length])
        return err_new(ERR_INVALID,
                       "the model's name is part of its URL; give --name up to %d letters, digits, '.', '_' and '-'",
                       NAME_BYTES_MAX);
    return NULL;
}

static struct err *run(struct arena *arena, const struct served *served, const struct service_settings *settings,
                       const struct device *device, int stop_fd)
{
    struct front_limits limits = { given.connections, settings->request_bytes, REQUESTS_HELD * settings->request_bytes,
                                   given.timeout };
    AUTO(front) front = NULL;
    AUTO_BUF places = { 0 };
    TRY(front_new(&limits, &front));
    if (given.socket) {
        TRY(front_listen_locally(front, given.socket));
        buf_puts(&places, given.socket);
    }
    TRY(listen_at_ports(front, &places));
    struct front_service service = service_new(arena, served, settings, front_figures(front));
    printf("serving %s on %s, with %s\n", settings->name, places.data, device->description);
    return front_run(front, &service, stop_fd);
}

struct err *serve_command(struct arena *arena, const char *const *arguments)
{
    struct service_settings settings;
    struct trained trained;
    AUTO_FD stop_fd = -1;
    AUTO(device) device = NULL;
    AUTO(predictor) predictor = NULL;
    AUTO(served) served = NULL;
    TRY(read_settings(&settings));
    TRY(signals_watch_stop(&stop_fd));
    TRY(trained_open_any(arena, arguments[0] ? arguments[0] : DEFAULT_FOLDER, &trained));
    TRY(devices_open(&device));
    TRY(predictor_new(&trained, device, given.batch_size, BATCHES_ANY, &predictor));
    TRY(served_new(predictor, given.samples, &served));
    return run(arena, served, &settings, device, stop_fd);
}
