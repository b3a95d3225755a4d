/* What the handlers of the routes share, and the handlers themselves. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "protocols/meter.h"
#include "protocols/service.h"

#define MODEL_VERSION "1"
#define JSON_TYPE "application/json"

struct service {
    const struct served *served;
    struct service_settings settings;
    const struct front_figures *figures;
    struct batcher batcher;
    struct meter meter;
};

struct request;

/* One that gives no error has written the exchange's reply, unless its route has a `write` to do that. */
typedef struct err *handler(struct request *request);

struct route {
    const char *method, *path; /* gRPC's have no method */
    enum protocol protocol;
    handler *handle;
    /* For a prediction, whose question `handle` has read: writes the reply once the model has answered. */
    void (*write)(const struct request *request);
};

/* A NULL path ends it. */
extern const struct route routes[];

enum seldon_form { SELDON_NDARRAY, SELDON_TENSOR, SELDON_STRING };

struct request {
    struct question question;
    struct service *service;
    struct exchange *exchange;
    const struct route *route; /* or NULL */
    double start;
    const char *id; /* the client's, or NULL */
    union {
        enum seldon_form form;
        struct {
            const struct served_tensor *output;
            bool raw;
        } wanted[SERVED_OUTPUTS_MAX + 1]; /* a NULL output ends it */
    };
};

/* ERR_NOT_FOUND unless they are this model's. The version may be NULL or empty. */
MUST_USE struct err *request_check_model(const struct request *request, const char *name, const char *version);
MUST_USE struct err *request_set_id(struct request *request, const char *id);
/* Adds to `wanted`: the output of that name, or every one. */
MUST_USE struct err *request_want(struct request *request, const char *name, bool raw);
void request_want_all(struct request *request, bool raw);
/* The most values in a request. */
size_t request_items_max(const struct request *request);

/* rest.c */

/* Takes the query's settings. If the body is a file as it is, makes that the question and sets *taken. */
MUST_USE struct err *rest_take_file(struct request *request, bool *taken);
/* Reads these bytes of the request, which must be a JSON object and have a NUL after them. */
MUST_USE struct err *rest_read_object(struct request *request, char *text, size_t length, struct item **object);
/* A decoded copy of a field of a form or a query, either of which may be NULL; or NULL. */
char *rest_field(struct arena *arena, const char *fields, const char *name);
/* Gives `input` the shape in the member `shape` of `map`. */
MUST_USE struct err *rest_read_shape(const struct item *map, struct payload *input);
/* Takes over `json`. */
void rest_reply(const struct request *request, json_t *json);

/* protobuf.c */

/* Sets the pointer at `message` to the body's message, which lives in the request's arena. */
MUST_USE struct err *protobuf_read(struct request *request, const ProtobufCMessageDescriptor *type, void *message);
void protobuf_reply(const struct request *request, const ProtobufCMessage *message);
/* `count` empty messages, as the array of pointers that a repeated field holds. */
void *protobuf_new_list(struct arena *arena, const ProtobufCMessageDescriptor *type, size_t count);

handler seldon_read_json, seldon_read_message, seldon_feedback_json, seldon_feedback_message;
void seldon_write_json(const struct request *request), seldon_write_message(const struct request *request);
handler inference_read_json, inference_read_message;
void inference_write_json(const struct request *request), inference_write_message(const struct request *request);
handler about_ping, about_live, about_ready, about_server, about_model_ready, about_model, about_metrics;
handler about_live_message, about_ready_message, about_server_message, about_model_ready_message, about_model_message,
    about_health_message;
handler reflection_answer;
