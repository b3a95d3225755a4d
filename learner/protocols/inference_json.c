/* The Open Inference Protocol's `infer` over REST. With its binary extension, the JSON is only the start of a body, and
 * the raw elements of some tensors follow in their order. */
#include "base/text.h"
#include "protocols/print.h"
#include "protocols/request.h"

/* What follows the JSON, and no input has taken yet. */
struct trailing {
    const char *bytes;
    size_t count;
};

static struct err *take_trailing(struct question *question, struct payload *input, double size,
                                 struct trailing *trailing)
{
    if (!(size >= 0 && size <= (double)trailing->count) || size != floor(size))
        return err_new(ERR_INVALID,
                       "its binary_data_size is %.17g, but %zu bytes are left after the JSON; is the body cut off, or "
                       "Inference-Header-Content-Length wrong?",
                       size, trailing->count);
    const char *bytes = trailing->bytes;
    trailing->bytes += (size_t)size;
    trailing->count -= (size_t)size;
    return payload_take_raw(question->arena, input, bytes, (size_t)size);
}

static struct err *read_tensor(struct question *question, const struct item *tensor, struct payload *input,
                               struct trailing *trailing)
{
    struct item *datatype, *size, *data;
    TRY(item_require(tensor, "datatype", ITEM_TEXT, &datatype));
    TRY(datatype_read(datatype->text, &input->type));
    TRY(rest_read_shape(tensor, input));
    TRY(item_find(item_get(tensor, "parameters"), "binary_data_size", ITEM_NUMBER, &size));
    if (size)
        return take_trailing(question, input, size->number, trailing);
    struct shape stated = input->shape;
    TRY(item_require(tensor, "data", ITEM_LIST, &data));
    TRY(payload_take_nested(input, data));
    int64_t count = shape_count(&input->shape);
    input->shape = stated;
    return payload_check_count(input, count);
}

static struct err *read_inputs(struct question *question, const struct item *root, struct trailing trailing)
{
    struct item *inputs, *name;
    TRY(item_require(root, "inputs", ITEM_LIST, &inputs));
    ITEM_FOREACH (tensor, inputs) {
        struct payload *input;
        TRY(err_wrap(item_require(tensor, "name", ITEM_TEXT, &name), "an input"));
        TRY(question_add_input(question, name->text, &input));
        TRY(err_wrap(read_tensor(question, tensor, input, &trailing), "the input '%.64s'", name->text));
    }
    if (trailing.count > 0)
        return err_new(ERR_INVALID, "%zu bytes of the body belong to no input; check each binary_data_size",
                       trailing.count);
    return NULL;
}

static struct err *read_flag(const struct item *owner, const char *name, bool *on)
{
    struct item *flag;
    TRY(item_find(item_get(owner, "parameters"), name, ITEM_BOOL, &flag));
    *on = flag ? flag->number != 0 : *on;
    return NULL;
}

static struct err *read_wanted(struct request *request, const struct item *root)
{
    struct item *outputs, *name;
    bool all_raw = false;
    TRY(read_flag(root, "binary_data_output", &all_raw));
    TRY(item_find(root, "outputs", ITEM_LIST, &outputs));
    if (!outputs || outputs->size == 0) {
        request_want_all(request, all_raw);
        return NULL;
    }
    ITEM_FOREACH (output, outputs) {
        bool raw = all_raw;
        TRY(err_wrap(item_require(output, "name", ITEM_TEXT, &name), "an output"));
        TRY(read_flag(output, "binary_data", &raw));
        TRY(request_want(request, name->text, raw));
    }
    return NULL;
}

static struct err *read_head(struct request *request, struct item **root, struct trailing *trailing)
{
    const struct exchange *exchange = request->exchange;
    const struct buf *body = &exchange->body;
    int64_t length = (int64_t)body->length;
    if (exchange->json_length && (!text_to_int(exchange->json_length, &length) || (uint64_t)length > body->length))
        return err_new(ERR_INVALID,
                       "Inference-Header-Content-Length is '%.40s', but the body has %zu bytes; is it cut off?",
                       exchange->json_length, body->length);
    *trailing = (struct trailing){ buf_text(body) + length, body->length - length };
    return rest_read_object(request, trailing->count > 0 ? arena_copy(exchange->arena, body->data, length) : body->data,
                            length, root);
}

struct err *inference_read_json(struct request *request)
{
    bool is_file;
    TRY(rest_take_file(request, &is_file));
    if (is_file) {
        request_want_all(request, false);
        return NULL;
    }
    struct item *root = NULL, *id, *parameters;
    struct trailing trailing = { 0 };
    TRY(read_head(request, &root, &trailing));
    TRY(item_find(root, "id", ITEM_TEXT, &id));
    TRY(id ? request_set_id(request, id->text) : NULL);
    TRY(item_find(root, "parameters", ITEM_MAP, &parameters));
    TRY(question_set_all(&request->question, parameters));
    TRY(read_wanted(request, root));
    return read_inputs(&request->question, root, trailing);
}

/* Its elements go to `raw`, unless that is NULL. */
static void write_tensor(struct buf *out, const struct payload *output, struct buf *raw)
{
    print_text(out, "{\"name\":");
    print_string(out, output->name);
    print_text(out, ",\"datatype\":");
    print_string(out, datatype_names[output->type]);
    print_text(out, ",\"shape\":");
    print_shape(out, &output->shape);
    if (raw) {
        size_t before = raw->length;
        payload_put_raw(output, raw);
        print_text(out, ",\"parameters\":{\"binary_data_size\":");
        print_integer(out, (int64_t)(raw->length - before));
        print_text(out, "}}");
    } else {
        print_text(out, ",\"data\":");
        print_flat(out, output);
        print_text(out, "}");
    }
}

void inference_write_json(const struct request *request)
{
    struct exchange *exchange = request->exchange;
    struct buf *out = &exchange->reply;
    AUTO_BUF raw = { 0 };
    print_text(out, "{\"model_name\":");
    print_string(out, request->service->settings.name);
    print_text(out, ",\"model_version\":\"" MODEL_VERSION "\",\"id\":");
    print_string(out, request->id ? request->id : "");
    for (size_t i = 0; request->wanted[i].output; i++) {
        struct payload output = served_answer(request->service->served, &request->question, request->wanted[i].output);
        print_text(out, i == 0 ? ",\"outputs\":[" : ",");
        write_tensor(out, &output, request->wanted[i].raw ? &raw : NULL);
    }
    print_text(out, "]}");
    exchange->reply_type = raw.length > 0 ? "application/octet-stream" : JSON_TYPE;
    exchange->reply_json_length = raw.length > 0 ? out->length : 0;
    buf_append(out, raw.data, raw.length);
}
