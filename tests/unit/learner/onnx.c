/* What can be shown with no runtime. tests/frameworks/ has onnxruntime run the files. */
#include "onnx/onnx.h"

#include <onnx.pb-c.h>

#include "base/file.h"
#include "nets.h"

struct fixture {
    struct arena *arena;
    struct device *device;
    struct session *session;
    struct export_input input;
    struct onnx_model model;
    const char *path;
    Onnx__ModelProto *message;
};

static void fixture_free(struct fixture *f)
{
    if (f->message)
        onnx__model_proto__free_unpacked(f->message, NULL);
    session_free(f->session);
    device_cleanup(&f->device);
    arena_free(f->arena);
}
DEFINE_AUTO(fixture)

/* If `ids` is not 0, the input is ids. */
static struct fixture *given_model(const char *layers, struct shape batch, int64_t ids, bool trains)
{
    struct arena *arena = arena_new();
    struct fixture *f = ARENA_NEW(arena, struct fixture, 1);
    struct graph *graph = graph_new(arena);
    struct model model;
    CHECK_OK(parse_model(arena, arena_printf(arena, DATA_YAML "layers: [%s]", layers), &model));
    struct model_input input = { "x", graph_value(graph, VALUE_INPUT, "x", ids ? DTYPE_I32 : DTYPE_F32, batch) };
    input.value->ids = ids;
    struct value *step = trains ? graph_value(graph, VALUE_INPUT, "step", DTYPE_I64, SHAPE(1)) : NULL, *y;
    CHECK_OK(model_build_layers(&model, graph, &(struct model_batch){ .inputs = &input, .n_inputs = 1, .step = step },
                                &y, NULL));

    *f = (struct fixture){ .arena = arena, .device = eager_cpu(1, NULL), .input = { "x", input.value } };
    struct program *program;
    f->session = session_new(f->device);
    CHECK_OK(session_compile(f->session, graph, &program));
    CHECK_OK(session_reserve(f->session, 0));
    f->model =
        (struct onnx_model){ .graph = graph, .program = program, .inputs = &f->input, .n_inputs = 1, .output = y };
    f->path = arena_printf(arena, "%s/model.onnx", test_folder());
    return f;
}

static const Onnx__GraphProto *when_saved(struct fixture *f)
{
    AUTO_BUF file = { 0 };
    CHECK_OK(onnx_save(f->path, &f->model));
    CHECK_OK(file_read(f->path, 16 * MIB, &file));
    f->message = onnx__model_proto__unpack(NULL, file.length, (const uint8_t *)file.data);
    cr_assert(f->message);
    return f->message->graph;
}

static const char *batch_text(struct arena *arena, const Onnx__ValueInfoProto *info)
{
    const Onnx__TypeProto__Tensor *tensor = info->type->tensor_type;
    bool floats = tensor->elem_type == ONNX__TENSOR_PROTO__DATA_TYPE__FLOAT;
    const char *text =
        arena_printf(arena, "%s %s %s", floats ? "float" : "int", info->name, tensor->shape->dim[0]->dim_param);
    for (size_t i = 1; i < tensor->shape->n_dim; i++)
        text = arena_printf(arena, "%s %d", text, (int)tensor->shape->dim[i]->dim_value);
    return text;
}

Test(onnx, images_have_their_channels_first_and_any_batch_size)
{
    AUTO(fixture) f =
        given_model("conv: {filters: 4, size: 3}, relu, dropout: 0.5, dense: 5", SHAPE(2, 6, 7, 3), 0, false);
    f->model.metadata = "{\"classes\": 5}";
    const Onnx__GraphProto *graph = when_saved(f);
    cr_assert_str_eq(batch_text(f->arena, graph->input[0]), "float x batch 3 6 7");
    cr_assert_str_eq(batch_text(f->arena, graph->output[0]), "float output batch 5");
    const char *types[] = { "Conv", "Relu", "Flatten", "Gemm" };
    cr_assert_eq(graph->n_node, COUNT(types));
    for (size_t i = 0; i < COUNT(types); i++)
        cr_assert_str_eq(graph->node[i]->op_type, types[i]);
    cr_assert_str_eq(f->message->metadata_props[0]->value, f->model.metadata);
}

Test(onnx, every_layer_of_the_catalog_is_exported)
{
    static const char layers[] =
        "embedding: {size: 4, name: e}, random_flip, random_crop: 1, conv: {filters: 4, size: 3}, add: e, concatenate: "
        "e,"
        "batch_norm, layer_norm, relu, gelu, sigmoid, tanh, max_pool, avg_pool, dropout: 0.1, flatten, dense: 2";
    static const char sequence_layers[] = "embedding: 4, positions, attention: 2, global_pool";
    for (const struct form *const *form = catalog_layers; *form; form++)
        cr_assert(strstr(layers, (*form)->name) || strstr(sequence_layers, (*form)->name), "add %s", (*form)->name);
    AUTO(fixture) grid = given_model(layers, SHAPE(2, 4, 5), 9, false);
    cr_assert_str_eq(batch_text(grid->arena, when_saved(grid)->input[0]), "int x batch 4 5");
    AUTO(fixture) row = given_model(sequence_layers, SHAPE(2, 5), 9, false);
    cr_assert_str_eq(batch_text(row->arena, when_saved(row)->output[0]), "float output batch 4");
}

Test(onnx, weights_too_big_for_the_file_lie_beside_it_with_the_same_bytes)
{
    AUTO(fixture) inside = given_model("dense: 70, dense: 2", SHAPE(2, 3), 0, false);
    AUTO(fixture) beside = given_model("dense: 70, dense: 2", SHAPE(2, 3), 0, false);
    beside->model.inline_max = 100;
    const Onnx__GraphProto *whole = when_saved(inside), *split = when_saved(beside);
    AUTO_BUF data = { 0 };
    CHECK_OK(file_read(arena_printf(beside->arena, "%s.data", beside->path), MIB, &data));
    cr_assert(whole->n_initializer == 4 && split->n_initializer == 4);
    for (size_t i = 0; i < whole->n_initializer; i++) {
        ProtobufCBinaryData expected = whole->initializer[i]->raw_data;
        Onnx__StringStringEntryProto **where = split->initializer[i]->external_data;
        size_t offset = strtoul(where[1]->value, NULL, 10);
        cr_assert_str_eq(where[0]->value, "model.onnx.data");
        cr_assert(strtoul(where[2]->value, NULL, 10) == expected.len && offset + expected.len <= data.length);
        cr_assert(expected.len > 0 && memcmp(data.data + offset, expected.data, expected.len) == 0);
    }
}

Test(onnx, an_input_may_be_called_output)
{
    AUTO(fixture) f = given_model("dense: 2", SHAPE(2, 3), 0, false);
    f->input.name = "output";
    const Onnx__GraphProto *graph = when_saved(f);
    cr_assert_str_eq(graph->node[0]->input[0], "output");
    cr_assert_str_eq(graph->node[0]->output[0], "output.1");
    cr_assert_str_eq(graph->output[0]->name, "output.1");
}

Test(onnx, a_graph_that_trains_is_refused)
{
    AUTO(fixture) f = given_model("dense: 2, dropout: 0.5", SHAPE(2, 3), 0, true);
    CHECK_ERR(onnx_save(f->path, &f->model), ERR_INVALID, "the op dropout of dropout1 cannot be exported");
}
