/* The Open Inference Protocol's ModelInfer. The reply has raw contents if the request had. */
#include <inference.pb-c.h>

#include "protocols/request.h"

static struct item item_of_parameter(const Inference__InferParameter *parameter)
{
    switch (parameter ? parameter->parameter_choice_case : 0) {
    case INFERENCE__INFER_PARAMETER__PARAMETER_CHOICE_BOOL_PARAM:
        return (struct item){ ITEM_BOOL, .number = parameter->bool_param };
    case INFERENCE__INFER_PARAMETER__PARAMETER_CHOICE_INT64_PARAM:
        return (struct item){ ITEM_NUMBER, .number = (double)parameter->int64_param };
    case INFERENCE__INFER_PARAMETER__PARAMETER_CHOICE_UINT64_PARAM:
        return (struct item){ ITEM_NUMBER, .number = (double)parameter->uint64_param };
    case INFERENCE__INFER_PARAMETER__PARAMETER_CHOICE_DOUBLE_PARAM:
        return (struct item){ ITEM_NUMBER, .number = parameter->double_param };
    case INFERENCE__INFER_PARAMETER__PARAMETER_CHOICE_STRING_PARAM:
        return (struct item){ ITEM_TEXT, .text = parameter->string_param };
    default:
        return (struct item){ .kind = ITEM_NULL };
    }
}

static struct err *take_strings(struct arena *arena, const Inference__InferTensorContents *contents,
                                struct payload *input)
{
    TRY(payload_check_count(input, contents->n_bytes_contents));
    struct item *items = ARENA_NEW(arena, struct item, contents->n_bytes_contents);
    for (size_t i = 0; i < contents->n_bytes_contents; i++) {
        const ProtobufCBinaryData *string = &contents->bytes_contents[i];
        items[i] = (struct item){ ITEM_BYTES, (uint32_t)string->len, .text = string->data ? (char *)string->data : "" };
    }
    input->items = items;
    return NULL;
}

static struct err *take_bools(struct arena *arena, const Inference__InferTensorContents *contents,
                              struct payload *input)
{
    uint8_t *bools = ARENA_NEW(arena, uint8_t, contents->n_bool_contents);
    for (size_t i = 0; i < contents->n_bool_contents; i++)
        bools[i] = contents->bool_contents[i] != 0;
    input->raw = bools;
    return payload_check_count(input, contents->n_bool_contents);
}

/* Narrow types travel as the wider one of their field. */
static struct err *take_contents(struct arena *arena, const Inference__InferTensorContents *c, struct payload *input)
{
    const struct {
        enum datatype first, last, stored;
        const char *field;
        size_t count;
        const void *data;
    } fields[] = {
        { DATATYPE_UINT8, DATATYPE_UINT32, DATATYPE_UINT32, "uint", c->n_uint_contents, c->uint_contents },
        { DATATYPE_UINT64, DATATYPE_UINT64, DATATYPE_UINT64, "uint64", c->n_uint64_contents, c->uint64_contents },
        { DATATYPE_INT8, DATATYPE_INT32, DATATYPE_INT32, "int", c->n_int_contents, c->int_contents },
        { DATATYPE_INT64, DATATYPE_INT64, DATATYPE_INT64, "int64", c->n_int64_contents, c->int64_contents },
        { DATATYPE_FP32, DATATYPE_FP32, DATATYPE_FP32, "fp32", c->n_fp32_contents, c->fp32_contents },
        { DATATYPE_FP64, DATATYPE_FP64, DATATYPE_FP64, "fp64", c->n_fp64_contents, c->fp64_contents },
    };
    if (input->type == DATATYPE_BOOL)
        return err_wrap(take_bools(arena, c, input), "bool_contents");
    if (input->type == DATATYPE_BYTES)
        return err_wrap(take_strings(arena, c, input), "bytes_contents");
    for (size_t i = 0; i < COUNT(fields); i++)
        if (input->type >= fields[i].first && input->type <= fields[i].last) {
            input->type = fields[i].stored;
            input->raw = fields[i].data;
            return err_wrap(payload_check_count(input, fields[i].count), "%s_contents", fields[i].field);
        }
    return err_new(ERR_INVALID, "FP16 has no field in `contents`; use raw_input_contents");
}

static struct err *read_tensor(struct arena *arena, const Inference__InferTensor *tensor,
                               const ProtobufCBinaryData *raw, struct payload *input)
{
    TRY(datatype_read(tensor->datatype, &input->type));
    for (size_t axis = 0; axis < tensor->n_shape; axis++)
        TRY(payload_add_axis(input, (double)tensor->shape[axis]));
    if (raw)
        return payload_take_raw(arena, input, raw->data, raw->len);
    return tensor->contents ? take_contents(arena, tensor->contents, input)
                            : err_new(ERR_INVALID, "it has no elements; give `contents` or raw_input_contents");
}

struct err *inference_read_message(struct request *request)
{
    struct question *question = &request->question;
    Inference__ModelInferRequest *message;
    TRY(protobuf_read(request, &inference__model_infer_request__descriptor, &message));
    TRY(request_check_model(request, message->model_name, message->model_version));
    TRY(request_set_id(request, message->id));
    for (size_t i = 0; i < message->n_parameters; i++) {
        struct item value = item_of_parameter(message->parameters[i]->value);
        TRY(question_set(question, message->parameters[i]->key, &value));
    }
    bool raw = message->n_raw_input_contents > 0;
    if (raw && message->n_raw_input_contents != message->n_inputs)
        return err_new(ERR_INVALID, "there are %zu inputs and %zu raw_input_contents; give one for each",
                       message->n_inputs, message->n_raw_input_contents);
    for (size_t i = 0; i < message->n_inputs; i++) {
        struct payload *input;
        TRY(question_add_input(question, message->inputs[i]->name, &input));
        TRY(err_wrap(
            read_tensor(question->arena, message->inputs[i], raw ? &message->raw_input_contents[i] : NULL, input),
            "the input '%.64s'", input->name));
    }
    if (message->n_outputs == 0)
        request_want_all(request, raw);
    for (size_t i = 0; i < message->n_outputs; i++)
        TRY(request_want(request, message->outputs[i]->name, raw));
    return NULL;
}

static void put_contents(struct arena *arena, const struct payload *output, Inference__InferTensorContents *contents)
{
    size_t count = shape_count(&output->shape);
    inference__infer_tensor_contents__init(contents);
    if (output->type == DATATYPE_FP32) {
        contents->n_fp32_contents = count;
        contents->fp32_contents = (float *)output->raw;
    } else if (output->type == DATATYPE_INT64) {
        contents->n_int64_contents = count;
        contents->int64_contents = (int64_t *)output->raw;
    } else {
        contents->n_bytes_contents = count;
        contents->bytes_contents = ARENA_NEW(arena, ProtobufCBinaryData, count);
        for (size_t i = 0; i < count; i++)
            contents->bytes_contents[i] =
                (ProtobufCBinaryData){ output->items[i].size, (uint8_t *)output->items[i].text };
    }
}

static ProtobufCBinaryData raw_contents(struct arena *arena, const struct payload *output)
{
    AUTO_BUF bytes = { 0 };
    payload_put_raw(output, &bytes);
    return (ProtobufCBinaryData){ bytes.length, (uint8_t *)arena_copy(arena, bytes.data, bytes.length) };
}

void inference_write_message(const struct request *request)
{
    AUTO(arena) scratch = arena_new();
    struct payload outputs[SERVED_OUTPUTS_MAX];
    Inference__InferTensorContents contents[SERVED_OUTPUTS_MAX];
    ProtobufCBinaryData raws[SERVED_OUTPUTS_MAX];
    Inference__ModelInferResponse reply = INFERENCE__MODEL_INFER_RESPONSE__INIT;
    reply.model_name = (char *)request->service->settings.name;
    reply.model_version = MODEL_VERSION;
    reply.id = (char *)request->id;
    reply.outputs = protobuf_new_list(scratch, &inference__infer_tensor__descriptor, SERVED_OUTPUTS_MAX);
    reply.raw_output_contents = raws;
    for (size_t i = 0; request->wanted[i].output; i++) {
        Inference__InferTensor *tensor = reply.outputs[reply.n_outputs++];
        outputs[i] = served_answer(request->service->served, &request->question, request->wanted[i].output);
        tensor->name = (char *)outputs[i].name;
        tensor->datatype = (char *)datatype_names[outputs[i].type];
        tensor->n_shape = outputs[i].shape.rank;
        tensor->shape = outputs[i].shape.dims;
        if (request->wanted[i].raw)
            raws[reply.n_raw_output_contents++] = raw_contents(scratch, &outputs[i]);
        else
            put_contents(scratch, &outputs[i], tensor->contents = &contents[i]);
    }
    protobuf_reply(request, &reply.base);
}
