/* Seldon's protocol over gRPC. Its values become the items that the same message in JSON would. */
#include <seldon.pb-c.h>
#include <string.h>

#include "base/text.h"
#include "protocols/seldon.h"

#define KIND(name) GOOGLE__PROTOBUF__VALUE__KIND_##name##_VALUE

typedef Google__Protobuf__Value Value;

struct tape {
    struct item *items; /* NULL while they are only counted */
    size_t count;
};

static struct err *put_text(struct tape *tape, const char *text)
{
    if (tape->items)
        tape->items[tape->count] = (struct item){ ITEM_TEXT, (uint32_t)strlen(text), .text = text };
    tape->count++;
    return tape->items || text_is_utf8(text) ? NULL : err_new(ERR_INVALID, "a string is not UTF-8");
}

static struct err *put_value(struct tape *tape, const Value *value, int depth)
{
    int kind = value ? (int)value->kind_case : KIND(NULL);
    if (kind == KIND(STRING))
        return put_text(tape, value->string_value);
    if (depth > ITEM_DEPTH_MAX)
        return err_new(ERR_INVALID, "the message is nested more than %d deep", ITEM_DEPTH_MAX);
    size_t at = tape->count++;
    struct item item = { .kind = ITEM_NULL };
    if (kind == KIND(NUMBER)) {
        item = (struct item){ ITEM_NUMBER, .number = value->number_value };
    } else if (kind == KIND(BOOL)) {
        item = (struct item){ ITEM_BOOL, .number = value->bool_value != 0 };
    } else if (kind == KIND(LIST)) {
        for (size_t i = 0; i < value->list_value->n_values; i++)
            TRY(put_value(tape, value->list_value->values[i], depth + 1));
        item = (struct item){ ITEM_LIST, (uint32_t)value->list_value->n_values, .span = tape->count - at };
    } else if (kind == KIND(STRUCT)) {
        for (size_t i = 0; i < value->struct_value->n_fields; i++) {
            TRY(put_text(tape, value->struct_value->fields[i]->key));
            TRY(put_value(tape, value->struct_value->fields[i]->value, depth + 1));
        }
        item = (struct item){ ITEM_MAP, (uint32_t)value->struct_value->n_fields, .span = tape->count - at };
    }
    if (tape->items)
        tape->items[at] = item;
    return NULL;
}

static struct err *read_value(struct arena *arena, const Value *value, struct item **root)
{
    struct tape tape = { 0 };
    TRY(put_value(&tape, value, 0));
    *root = ARENA_NEW(arena, struct item, tape.count);
    return put_value(&(struct tape){ *root, 0 }, value, 0);
}

static Value list_as_value(Google__Protobuf__ListValue *list)
{
    Value value = GOOGLE__PROTOBUF__VALUE__INIT;
    value.kind_case = KIND(LIST);
    value.list_value = list;
    return value;
}

static struct err *read_meta(struct request *request, const Seldon__Protos__Meta *meta)
{
    for (size_t i = 0; i < meta->n_tags; i++) {
        struct item *value;
        TRY(read_value(request->exchange->arena, meta->tags[i]->value, &value));
        TRY(question_set(&request->question, meta->tags[i]->key, value));
    }
    return request_set_id(request, meta->puid);
}

static struct err *read_tensor(struct question *question, const Seldon__Protos__Tensor *tensor)
{
    struct payload *input;
    TRY(question_add_input(question, NULL, &input));
    *input = (struct payload){ .raw = tensor->values, .type = DATATYPE_FP64 };
    for (size_t axis = 0; axis < MAX(tensor->n_shape, 1); axis++)
        TRY(payload_add_axis(input, tensor->n_shape > 0 ? tensor->shape[axis] : (double)tensor->n_values));
    return payload_check_count(input, tensor->n_values);
}

static struct err *read_data(struct request *request, const Seldon__Protos__DefaultData *data)
{
    struct question *question = &request->question;
    TRY(seldon_expect_names(question, seldon_takes_names(request) ? data->n_names : 0));
    for (size_t i = 0; question->columns && i < data->n_names; i++)
        question->columns[question->n_columns++] = data->names[i];
    if (data->data_oneof_case == SELDON__PROTOS__DEFAULT_DATA__DATA_ONEOF_TENSOR) {
        request->form = SELDON_TENSOR;
        return err_wrap(read_tensor(question, data->tensor), "tensor");
    }
    if (data->data_oneof_case != SELDON__PROTOS__DEFAULT_DATA__DATA_ONEOF_NDARRAY)
        return err_new(ERR_INVALID, SELDON_NO_DATA);
    Value ndarray = list_as_value(data->ndarray);
    struct item *root;
    TRY(read_value(question->arena, &ndarray, &root));
    return err_wrap(question_add_nested(question, NULL, root), "ndarray");
}

struct err *seldon_read_message(struct request *request)
{
    struct question *question = &request->question;
    Seldon__Protos__SeldonMessage *message;
    struct item *root;
    TRY(protobuf_read(request, &seldon__protos__seldon_message__descriptor, &message));
    TRY(message->meta ? read_meta(request, message->meta) : NULL);
    switch (message->data_oneof_case) {
    case SELDON__PROTOS__SELDON_MESSAGE__DATA_ONEOF_DATA:
        return read_data(request, message->data);
    case SELDON__PROTOS__SELDON_MESSAGE__DATA_ONEOF_JSON_DATA:
        TRY(read_value(question->arena, message->jsondata, &root));
        return err_wrap(seldon_take_json_data(question, root), "jsonData");
    case SELDON__PROTOS__SELDON_MESSAGE__DATA_ONEOF_BIN_DATA:
        request->form = SELDON_STRING;
        return question_add_string(question, ITEM_BYTES, message->bindata.data ? (char *)message->bindata.data : "",
                                   message->bindata.len);
    case SELDON__PROTOS__SELDON_MESSAGE__DATA_ONEOF_STR_DATA:
        request->form = SELDON_STRING;
        return question_add_string(question, text_is_utf8(message->strdata) ? ITEM_TEXT : ITEM_BYTES, message->strdata,
                                   strlen(message->strdata));
    default:
        return err_new(ERR_INVALID, SELDON_NO_DATA);
    }
}

/* Advances *index past the elements that it takes. */
static Google__Protobuf__ListValue *new_lists(struct arena *arena, const struct payload *payload, int axis,
                                              int64_t *index)
{
    Google__Protobuf__ListValue *list = ARENA_NEW(arena, Google__Protobuf__ListValue, 1);
    google__protobuf__list_value__init(list);
    list->n_values = payload->shape.dims[axis];
    list->values = protobuf_new_list(arena, &google__protobuf__value__descriptor, list->n_values);
    for (size_t i = 0; i < list->n_values; i++) {
        Value *value = list->values[i];
        if (axis + 1 < payload->shape.rank) {
            *value = list_as_value(new_lists(arena, payload, axis + 1, index));
        } else if (payload->type == DATATYPE_BYTES) {
            value->kind_case = KIND(STRING);
            value->string_value = (char *)payload->items[(*index)++].text;
        } else {
            value->kind_case = KIND(NUMBER);
            value->number_value = payload_number(payload, (*index)++);
        }
    }
    return list;
}

static Seldon__Protos__Tensor *new_tensor(struct arena *arena, const struct payload *payload)
{
    Seldon__Protos__Tensor *tensor = ARENA_NEW(arena, Seldon__Protos__Tensor, 1);
    seldon__protos__tensor__init(tensor);
    tensor->shape = ARENA_NEW(arena, int32_t, payload->shape.rank);
    for (int axis = 0; axis < payload->shape.rank; axis++)
        tensor->shape[tensor->n_shape++] = (int32_t)payload->shape.dims[axis];
    tensor->n_values = shape_count(&payload->shape);
    tensor->values = ARENA_NEW(arena, double, tensor->n_values);
    for (size_t i = 0; i < tensor->n_values; i++)
        tensor->values[i] = payload_number(payload, (int64_t)i);
    return tensor;
}

static Seldon__Protos__DefaultData new_data(struct arena *arena, const struct seldon_answer *answer)
{
    Seldon__Protos__DefaultData data = SELDON__PROTOS__DEFAULT_DATA__INIT;
    data.names = (char **)answer->names;
    data.n_names = answer->n_names;
    if (answer->form == SELDON_TENSOR) {
        data.data_oneof_case = SELDON__PROTOS__DEFAULT_DATA__DATA_ONEOF_TENSOR;
        data.tensor = new_tensor(arena, &answer->data);
    } else {
        data.data_oneof_case = SELDON__PROTOS__DEFAULT_DATA__DATA_ONEOF_NDARRAY;
        data.ndarray = new_lists(arena, &answer->data, 0, &(int64_t){ 0 });
    }
    return data;
}

void seldon_write_message(const struct request *request)
{
    AUTO(arena) scratch = arena_new();
    struct seldon_answer answer = seldon_answer(request);
    Seldon__Protos__SeldonMessage reply = SELDON__PROTOS__SELDON_MESSAGE__INIT;
    Seldon__Protos__Meta meta = SELDON__PROTOS__META__INIT;
    Seldon__Protos__DefaultData data;
    Value classes;
    reply.meta = &meta;
    meta.puid = (char *)(request->id ? request->id : "");
    if (answer.classes.name) {
        classes = list_as_value(new_lists(scratch, &answer.classes, 0, &(int64_t){ 0 }));
        meta.tags = protobuf_new_list(scratch, &seldon__protos__meta__tags_entry__descriptor, meta.n_tags = 1);
        meta.tags[0]->key = "class";
        meta.tags[0]->value = &classes;
    }
    if (answer.form == SELDON_STRING) {
        reply.data_oneof_case = SELDON__PROTOS__SELDON_MESSAGE__DATA_ONEOF_STR_DATA;
        reply.strdata = (char *)answer.data.items->text;
    } else {
        data = new_data(scratch, &answer);
        reply.data_oneof_case = SELDON__PROTOS__SELDON_MESSAGE__DATA_ONEOF_DATA;
        reply.data = &data;
    }
    protobuf_reply(request, &reply.base);
}

/* The reply is an empty message. */
struct err *seldon_feedback_message(struct request *request)
{
    Seldon__Protos__Feedback *feedback;
    TRY(protobuf_read(request, &seldon__protos__feedback__descriptor, &feedback));
    return meter_reward(&request->service->meter, feedback->reward);
}
