/* Seldon's protocol over REST. */
#include <ctype.h>
#include <string.h>

#include "protocols/print.h"
#include "protocols/seldon.h"

/* It is the body, or the field `json` of a form or of the query. */
static struct err *read_message(struct request *request, struct item **message)
{
    const struct exchange *exchange = request->exchange;
    const struct buf *body = &exchange->body;
    const char *fields = body->length == 0 ? exchange->query : isalpha((uint8_t)body->data[0]) ? body->data : NULL;
    char *field = rest_field(exchange->arena, fields, "json");
    return rest_read_object(request, field ? field : body->data, field ? strlen(field) : body->length, message);
}

static struct err *read_meta(struct request *request, const struct item *message)
{
    struct item *meta, *puid, *tags;
    TRY(item_find(message, "meta", ITEM_MAP, &meta));
    TRY(item_find(meta, "puid", ITEM_TEXT, &puid));
    TRY(puid ? request_set_id(request, puid->text) : NULL);
    TRY(item_find(meta, "tags", ITEM_MAP, &tags));
    return question_set_all(&request->question, tags);
}

static struct err *read_names(struct question *question, const struct item *data)
{
    struct item *names;
    TRY(item_find(data, "names", ITEM_LIST, &names));
    if (!names)
        return NULL;
    TRY(seldon_expect_names(question, names->size));
    ITEM_FOREACH (name, names) {
        if (name->kind != ITEM_TEXT)
            return err_new(ERR_INVALID, "`names` holds %s; give each as a string", item_kind_name(name->kind));
        question->columns[question->n_columns++] = name->text;
    }
    return NULL;
}

static struct err *read_tensor(struct question *question, const struct item *tensor)
{
    struct item *values;
    TRY(item_require(tensor, "values", ITEM_LIST, &values));
    TRY(question_add_nested(question, NULL, values));
    int64_t count = shape_count(&question->inputs->shape);
    TRY(item_get(tensor, "shape") ? rest_read_shape(tensor, question->inputs) : NULL);
    return payload_check_count(question->inputs, count);
}

static struct err *read_data(struct request *request, const struct item *data)
{
    struct item *ndarray, *tensor;
    TRY(seldon_takes_names(request) ? read_names(&request->question, data) : NULL);
    TRY(item_find(data, "ndarray", ITEM_LIST, &ndarray));
    if (ndarray)
        return err_wrap(question_add_nested(&request->question, NULL, ndarray), "ndarray");
    TRY(item_find(data, "tensor", ITEM_MAP, &tensor));
    request->form = SELDON_TENSOR;
    return tensor ? err_wrap(read_tensor(&request->question, tensor), "tensor") : err_new(ERR_INVALID, SELDON_NO_DATA);
}

static struct err *read_bytes(struct question *question, const struct item *base64)
{
    struct item bytes;
    TRY(err_wrap(item_decode_base64(question->arena, base64, &bytes), "binData"));
    question->bytes += bytes.size;
    return question_add_string(question, ITEM_BYTES, bytes.text, bytes.size);
}

struct err *seldon_read_json(struct request *request)
{
    struct question *question = &request->question;
    bool is_file;
    request->form = SELDON_STRING;
    TRY(rest_take_file(request, &is_file));
    if (is_file)
        return NULL;
    struct item *message, *data, *text, *bytes;
    TRY(read_message(request, &message));
    TRY(read_meta(request, message));
    TRY(item_find(message, "data", ITEM_MAP, &data));
    TRY(item_find(message, "strData", ITEM_TEXT, &text));
    TRY(item_find(message, "binData", ITEM_TEXT, &bytes));
    if (!data && (text || bytes))
        return text ? question_add_nested(question, NULL, text) : read_bytes(question, bytes);
    request->form = SELDON_NDARRAY;
    if (data)
        return read_data(request, data);
    data = item_get(message, "jsonData");
    return data ? err_wrap(seldon_take_json_data(question, data), "jsonData") : err_new(ERR_INVALID, SELDON_NO_DATA);
}

static void write_data(struct buf *out, const struct seldon_answer *answer, bool tensor)
{
    for (size_t i = 0; i < answer->n_names; i++) {
        print_text(out, i == 0 ? "\"data\":{\"names\":[" : ",");
        print_string(out, answer->names[i]);
    }
    if (tensor) {
        print_text(out, "],\"tensor\":{\"shape\":");
        print_shape(out, &answer->data.shape);
        print_text(out, ",\"values\":");
        print_flat(out, &answer->data);
        print_text(out, "}}");
    } else {
        print_text(out, "],\"ndarray\":");
        print_nested(out, &answer->data);
        print_text(out, "}");
    }
}

void seldon_write_json(const struct request *request)
{
    struct buf *out = &request->exchange->reply;
    struct seldon_answer answer = seldon_answer(request);
    request->exchange->reply_type = JSON_TYPE;
    print_text(out, "{\"meta\":{\"puid\":");
    print_string(out, request->id ? request->id : "");
    print_text(out, ",\"routing\":{},\"tags\":{");
    if (answer.classes.name) {
        print_text(out, "\"class\":");
        print_nested(out, &answer.classes);
    }
    print_text(out, "}},");
    if (answer.form == SELDON_STRING) {
        print_text(out, "\"strData\":");
        print_string(out, answer.data.items->text);
    } else {
        write_data(out, &answer, answer.form == SELDON_TENSOR);
    }
    print_text(out, "}");
}

struct err *seldon_feedback_json(struct request *request)
{
    struct item *feedback, *reward;
    TRY(read_message(request, &feedback));
    TRY(item_find(feedback, "reward", ITEM_NUMBER, &reward));
    TRY(meter_reward(&request->service->meter, reward ? reward->number : 0));
    rest_reply(request, json_pack("{s{s{}} s{s[]}}", "meta", "routing", "data", "ndarray"));
    return NULL;
}
