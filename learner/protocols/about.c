/* Health and metadata, over REST and gRPC. The ports open only once the model is loaded, so it is ready until it stops.
 */
#include <health.pb-c.h>
#include <inference.pb-c.h>

#include "protocols/request.h"

#define SERVER_NAME "ffdl-learner"
#define PLATFORM "ffdl"
#define EXTENSION "binary_tensor_data"

static bool is_ready(const struct request *request)
{
    return !request->service->figures->stopping;
}

static struct err *check_ready(const struct request *request)
{
    return is_ready(request) ? NULL : err_new(ERR_UNAVAILABLE, "the server is stopping");
}

struct err *about_ping(struct request *request)
{
    request->exchange->reply_type = "text/plain";
    buf_puts(&request->exchange->reply, "pong");
    return NULL;
}

struct err *about_live(struct request *request)
{
    rest_reply(request, json_pack("{sb}", "live", true));
    return NULL;
}

struct err *about_ready(struct request *request)
{
    TRY(check_ready(request));
    rest_reply(request, json_pack("{sb}", "ready", true));
    return NULL;
}

struct err *about_model_ready(struct request *request)
{
    TRY(check_ready(request));
    rest_reply(request, json_pack("{ss sb}", "name", request->service->settings.name, "ready", true));
    return NULL;
}

struct err *about_server(struct request *request)
{
    rest_reply(request,
               json_pack("{ss ss s[s]}", "name", SERVER_NAME, "version", FFDL_VERSION, "extensions", EXTENSION));
    return NULL;
}

/* For any number of samples. */
static struct shape open_shape(const struct served_tensor *tensor)
{
    return shape_stack(-1, &tensor->shape);
}

static json_t *new_descriptions(const struct served_tensor *tensors, size_t count)
{
    json_t *list = json_array();
    for (const struct served_tensor *tensor = tensors; tensor < tensors + count; tensor++) {
        struct shape shape = open_shape(tensor);
        json_t *dims = json_array();
        for (int axis = 0; axis < shape.rank; axis++)
            json_array_append_new(dims, json_integer(shape.dims[axis]));
        json_array_append_new(list, json_pack("{ss ss so sO*}", "name", tensor->name, "datatype",
                                              datatype_names[tensor->type], "shape", dims, "values", tensor->values));
    }
    return list;
}

struct err *about_model(struct request *request)
{
    const struct served *served = request->service->served;
    rest_reply(request, json_pack("{ss s[s] ss so so s{ss} sO*}", "name", request->service->settings.name, "versions",
                                  MODEL_VERSION, "platform", PLATFORM, "inputs",
                                  new_descriptions(served->inputs, served->n_inputs), "outputs",
                                  new_descriptions(served->outputs, served->n_outputs), "properties", "takes",
                                  served->takes, "classes", served->predictor->schema->class_names));
    return NULL;
}

struct err *about_metrics(struct request *request)
{
    const struct service *service = request->service;
    request->exchange->reply_type = PROMETHEUS_CONTENT_TYPE;
    meter_print(&service->meter, &service->batcher, service->figures, &request->exchange->reply);
    return NULL;
}

struct err *about_health_message(struct request *request)
{
    Grpc__Health__V1__HealthCheckResponse reply = GRPC__HEALTH__V1__HEALTH_CHECK_RESPONSE__INIT;
    reply.status = is_ready(request) ? GRPC__HEALTH__V1__HEALTH_CHECK_RESPONSE__SERVING_STATUS__SERVING
                                     : GRPC__HEALTH__V1__HEALTH_CHECK_RESPONSE__SERVING_STATUS__NOT_SERVING;
    protobuf_reply(request, &reply.base);
    return NULL;
}

struct err *about_live_message(struct request *request)
{
    Inference__ServerLiveResponse reply = INFERENCE__SERVER_LIVE_RESPONSE__INIT;
    reply.live = true;
    protobuf_reply(request, &reply.base);
    return NULL;
}

struct err *about_ready_message(struct request *request)
{
    Inference__ServerReadyResponse reply = INFERENCE__SERVER_READY_RESPONSE__INIT;
    reply.ready = is_ready(request);
    protobuf_reply(request, &reply.base);
    return NULL;
}

struct err *about_model_ready_message(struct request *request)
{
    Inference__ModelReadyRequest *asked;
    TRY(protobuf_read(request, &inference__model_ready_request__descriptor, &asked));
    TRY(request_check_model(request, asked->name, asked->version));
    Inference__ModelReadyResponse reply = INFERENCE__MODEL_READY_RESPONSE__INIT;
    reply.ready = is_ready(request);
    protobuf_reply(request, &reply.base);
    return NULL;
}

struct err *about_server_message(struct request *request)
{
    Inference__ServerMetadataResponse reply = INFERENCE__SERVER_METADATA_RESPONSE__INIT;
    reply.name = SERVER_NAME;
    reply.version = FFDL_VERSION;
    reply.extensions = (char *[]){ EXTENSION };
    reply.n_extensions = 1;
    protobuf_reply(request, &reply.base);
    return NULL;
}

static Inference__InferTensor **new_messages(struct arena *arena, const struct served_tensor *tensors, size_t count)
{
    Inference__InferTensor **list = protobuf_new_list(arena, &inference__infer_tensor__descriptor, count);
    struct shape *shapes = ARENA_NEW(arena, struct shape, count);
    for (size_t i = 0; i < count; i++) {
        shapes[i] = open_shape(&tensors[i]);
        list[i]->name = (char *)tensors[i].name;
        list[i]->datatype = (char *)datatype_names[tensors[i].type];
        list[i]->shape = shapes[i].dims;
        list[i]->n_shape = shapes[i].rank;
    }
    return list;
}

struct err *about_model_message(struct request *request)
{
    const struct served *served = request->service->served;
    struct arena *arena = request->exchange->arena;
    Inference__ModelMetadataRequest *asked;
    TRY(protobuf_read(request, &inference__model_metadata_request__descriptor, &asked));
    TRY(request_check_model(request, asked->name, asked->version));
    Inference__ModelMetadataResponse reply = INFERENCE__MODEL_METADATA_RESPONSE__INIT;
    reply.name = asked->name;
    reply.versions = (char *[]){ MODEL_VERSION };
    reply.n_versions = reply.n_properties = 1;
    reply.platform = PLATFORM;
    reply.inputs = new_messages(arena, served->inputs, reply.n_inputs = served->n_inputs);
    reply.outputs = new_messages(arena, served->outputs, reply.n_outputs = served->n_outputs);
    reply.properties = protobuf_new_list(arena, &inference__model_metadata_response__properties_entry__descriptor, 1);
    reply.properties[0]->key = "takes";
    reply.properties[0]->value = (char *)served->takes;
    protobuf_reply(request, &reply.base);
    return NULL;
}
