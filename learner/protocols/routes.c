#include "protocols/request.h"

#define INFERENCE "/inference.GRPCInferenceService/"

/* In a path, {model} stands for a name and perhaps /versions/V. */
const struct route routes[] = {
    { "POST", "/v2/models/{model}/infer", PROTOCOL_V2, inference_read_json, inference_write_json },
    { "GET", "/v2/models/{model}/ready", PROTOCOL_V2, about_model_ready, NULL },
    { "GET", "/v2/models/{model}", PROTOCOL_V2, about_model, NULL },
    { "GET", "/v2/health/live", PROTOCOL_V2, about_live, NULL },
    { "GET", "/v2/health/ready", PROTOCOL_V2, about_ready, NULL },
    { "GET", "/v2", PROTOCOL_V2, about_server, NULL },
    { "GET", "/metrics", PROTOCOL_V2, about_metrics, NULL },
    { "GET", "/prometheus", PROTOCOL_V2, about_metrics, NULL },

    { "POST", "/api/v0.1/predictions", PROTOCOL_SELDON, seldon_read_json, seldon_write_json },
    { "POST", "/api/v1.0/predictions", PROTOCOL_SELDON, seldon_read_json, seldon_write_json },
    { "POST", "/predict", PROTOCOL_SELDON, seldon_read_json, seldon_write_json },
    { "GET", "/predict", PROTOCOL_SELDON, seldon_read_json, seldon_write_json },
    { "POST", "/api/v0.1/feedback", PROTOCOL_SELDON, seldon_feedback_json, NULL },
    { "POST", "/api/v1.0/feedback", PROTOCOL_SELDON, seldon_feedback_json, NULL },
    { "POST", "/send-feedback", PROTOCOL_SELDON, seldon_feedback_json, NULL },
    { "GET", "/send-feedback", PROTOCOL_SELDON, seldon_feedback_json, NULL },
    { "GET", "/health/ping", PROTOCOL_SELDON, about_ping, NULL },
    { "GET", "/health/status", PROTOCOL_SELDON, about_ready, NULL },
    { "GET", "/api/v1.0/health/status", PROTOCOL_SELDON, about_ready, NULL },
    { "GET", "/metadata", PROTOCOL_SELDON, about_model, NULL },
    { "GET", "/api/v1.0/metadata", PROTOCOL_SELDON, about_model, NULL },

    { NULL, INFERENCE "ModelInfer", PROTOCOL_V2, inference_read_message, inference_write_message },
    { NULL, INFERENCE "ModelMetadata", PROTOCOL_V2, about_model_message, NULL },
    { NULL, INFERENCE "ModelReady", PROTOCOL_V2, about_model_ready_message, NULL },
    { NULL, INFERENCE "ServerLive", PROTOCOL_V2, about_live_message, NULL },
    { NULL, INFERENCE "ServerMetadata", PROTOCOL_V2, about_server_message, NULL },
    { NULL, INFERENCE "ServerReady", PROTOCOL_V2, about_ready_message, NULL },
    { NULL, "/seldon.protos.Model/Predict", PROTOCOL_SELDON, seldon_read_message, seldon_write_message },
    { NULL, "/seldon.protos.Model/SendFeedback", PROTOCOL_SELDON, seldon_feedback_message, NULL },
    { NULL, "/seldon.protos.Seldon/Predict", PROTOCOL_SELDON, seldon_read_message, seldon_write_message },
    { NULL, "/seldon.protos.Seldon/SendFeedback", PROTOCOL_SELDON, seldon_feedback_message, NULL },
    { NULL, "/grpc.health.v1.Health/Check", PROTOCOL_V2, about_health_message, NULL },
    { NULL, "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo", PROTOCOL_V2, reflection_answer, NULL },
    { NULL, "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo", PROTOCOL_V2, reflection_answer, NULL },
    { 0 },
};
