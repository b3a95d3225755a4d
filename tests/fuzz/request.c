/* A request to the model server. Its first byte picks the kind of model, and its second the route; a line of a query
 * and a line of a Content-Type or an Inference-Header-Content-Length come before the body. Every one must get an answer
 * that is not a fault of ours, and over REST a well-formed one. */
#include "fuzz.h"

#include "cpu/cpu.h"
#include "protocols/request.h"
#include "trained/predictor.h"

#define ARRAYS "data: {train: {x: x, labels: y}, test: {x: x, labels: y}}\n"
#define LABEL(ids) "\"label\": {\"name\": \"labels\", \"kind\": \"ids\", \"shape\": [], \"ids\": " #ids "}"

static const struct {
    const char *model, *schema;
} kinds[] = {
    { ARRAYS "layers: [dense: 3]",
      "{\"format\": \"idx\", \"inputs\": [{\"name\": \"x\", \"kind\": \"pixels\", \"shape\": [4, 4, 1]}], " LABEL(
          3) "}" },
    { ARRAYS "layers: [embedding: {input: y, size: 2}, flatten, concatenate: x, dense: 2]\nloss: squared_error",
      "{\"format\": \"npy\", \"inputs\": [{\"name\": \"x\", \"kind\": \"numbers\", \"shape\": [2]}, "
      "{\"name\": \"y\", \"kind\": \"ids\", \"shape\": [1], \"ids\": 3}], "
      "\"label\": {\"name\": \"labels\", \"kind\": \"numbers\", \"shape\": [2]}}" },
    { ARRAYS "layers: [dense: 2]",
      "{\"format\": \"csv\", \"inputs\": [{\"name\": \"f\", \"kind\": \"numbers\", \"shape\": [4]}], " LABEL(
          2) ", "
             "\"class_names\": [\"n\", \"y\"], \"learnt\": {\"labels\": [\"z\"], \"columns\": [\"x\", \"y\", \"z\"], "
             "\"classes\": [\"n\", \"y\"], \"inputs\": {\"f\": [{\"kind\": \"numeric\", \"column\": \"x\", \"scale\": "
             "1}, "
             "{\"kind\": \"one_hot\", \"column\": \"y\", \"values\": [\"a\", \"b\"]}]}}}" },
    { ARRAYS "layers: [embedding: 2, dense: 3]",
      "{\"format\": \"text\", \"inputs\": [{\"name\": \"tokens\", \"kind\": \"ids\", \"shape\": [4], \"ids\": 3}], "
      "\"label\": {\"name\": \"labels\", \"kind\": \"ids\", \"shape\": [4], \"ids\": 3}, "
      "\"class_names\": [\"\\n\", \"a\", \"\\u00e9\"]}" },
};

static const char *const paths[] = {
    "/v2/models/m/infer",
    "/predict",
    "/send-feedback",
    "/inference.GRPCInferenceService/ModelInfer",
    "/inference.GRPCInferenceService/ModelMetadata",
    "/seldon.protos.Model/Predict",
    "/seldon.protos.Model/SendFeedback",
    "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo",
};

static struct err *save_first_weights(struct arena *arena, const struct trained *trained, struct device *device)
{
    AUTO(schema) schema = NULL;
    AUTO(session) session = session_new(device);
    AUTO(draft) file = NULL;
    struct graph *graph = graph_new(arena);
    struct value *inputs[SCHEMA_INPUTS_MAX], *scores;
    struct program *program;
    TRY(schema_parse(trained->schema, &schema));
    for (size_t i = 0; i < schema->n_inputs; i++) {
        const struct field *field = &schema->fields[i];
        inputs[i] = graph_value(graph, VALUE_INPUT, field->name, field->ids ? DTYPE_I32 : DTYPE_F32,
                                shape_stack(1, &field->shape));
        inputs[i]->ids = field->ids;
    }
    TRY(trained_build(trained, schema, graph, inputs, &scores));
    TRY(session_compile(session, graph, &program));
    TRY(session_reserve(session, 0));
    struct weights weights = weights_of_model(graph, program);
    TRY(draft_open(trained->weights, &file));
    TRY(weights_write(&weights, file));
    return draft_commit(file);
}

/* All of it lasts as long as the process. */
static struct err *start_service(unsigned kind, struct front_service *service)
{
    static const struct front_figures figures;
    static struct arena *arena;
    arena = arena ? arena : arena_new();
    struct trained trained = trained_locate(arena, fuzz_folder());
    const struct yml *root;
    struct device *device;
    struct predictor *predictor;
    struct served *served;
    trained.schema = kinds[kind].schema;
    TRY(yml_parse(arena, "model.yml", kinds[kind].model, strlen(kinds[kind].model), &root));
    TRY(model_read(arena, root, &trained.model));
    TRY(cpu_open(1, NULL, &device));
    TRY(save_first_weights(arena, &trained, device));
    TRY(predictor_new(&trained, device, 4, BATCHES_ANY, &predictor));
    TRY(served_new(predictor, 20, &served));
    *service = service_new(arena, served, &(struct service_settings){ "m", NULL, 1, 8 * KIB }, &figures);
    return NULL;
}

static const char *take_line(struct arena *arena, struct input *input)
{
    size_t length = strcspn(input->text, "\n"), taken = MIN(length + 1, input->count);
    const char *line = length > 0 ? arena_copy(arena, input->text, length) : NULL;
    *input = (struct input){ input->bytes + taken, input->text + taken, input->count - taken };
    return line;
}

void fuzz(struct arena *arena, struct input input)
{
    static struct front_service services[COUNT(kinds)];
    unsigned kind = fuzz_choose(&input, COUNT(kinds));
    const struct front_service *service = &services[kind];
    if (!service->context)
        FUZZ_CHECK(fuzz_accepts(start_service(kind, &services[kind])));
    struct exchange exchange = { arena, .method = "POST", .path = paths[fuzz_choose(&input, COUNT(paths))] };
    exchange.grpc = strchr(exchange.path, '.');
    exchange.query = take_line(arena, &input);
    const char *header = take_line(arena, &input);
    *(header && strchr(header, '/') ? &exchange.type : &exchange.json_length) = header;
    if (input.count > 0) {
        exchange.body = (struct buf){ memory_new(input.count + 1), input.count, input.count + 1 };
        memcpy(exchange.body.data, input.bytes, input.count);
    }

    service->serve(service->context, &exchange);
    while (service->has_work(service->context))
        service->work(service->context);
    FUZZ_CHECK(exchange.status >= STATUS_OK && exchange.status < STATUS_INTERNAL);
    size_t length = exchange.reply_json_length ? exchange.reply_json_length : exchange.reply.length;
    json_auto_t *reply = exchange.grpc ? NULL : json_loadb(exchange.reply.data, length, 0, NULL);
    FUZZ_CHECK(exchange.grpc || json_is_object(reply));
    buf_release(&exchange.body);
    buf_release(&exchange.reply);
}
