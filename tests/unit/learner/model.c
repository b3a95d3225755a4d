#include "base/buf.h"
#include "nets.h"
#include "ops/optimizers.h"

#define LAYERS DATA_YAML "layers:\n"
#define SETTINGS DATA_YAML "layers: [dense: 2]\n"

struct refusal {
    const char *text, *message;
};

/* Reads the model, and builds it for a batch of 8x8 images, and 6 tokens too if it speaks of them. */
static struct err *build(struct arena *arena, const char *text)
{
    struct model model;
    TRY(parse_model(arena, text, &model));
    struct graph *graph = graph_new(arena);
    struct value *labels = graph_value(graph, VALUE_INPUT, "labels", DTYPE_I32, SHAPE(model.batch_size));
    struct value *x = graph_value(graph, VALUE_INPUT, "x", DTYPE_F32, SHAPE(model.batch_size, 8, 8, 1)), *y, *loss;
    struct value *ids = graph_value(graph, VALUE_INPUT, "ids", DTYPE_I32, SHAPE(model.batch_size, 6));
    ids->ids = 9;
    struct model_input inputs[] = { { "images", x }, { "tokens", ids } };
    struct model_batch batch = { inputs, strstr(text, "tokens") ? 2 : 1, .classes = 0 };
    TRY(model_build_layers(&model, graph, &batch, &y, NULL));
    return model_build_loss(&model, graph, y, labels, &loss);
}

static void check_refusals(const struct refusal *refusals, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        AUTO(arena) arena = arena_new();
        CHECK_ERR(build(arena, refusals[i].text), ERR_INVALID, refusals[i].message);
    }
}

Test(model, a_short_file_gets_defaults_and_numbered_names)
{
    AUTO(arena) arena = arena_new();
    struct model model;
    CHECK_OK(parse_model(arena, LAYERS "- dense: 5\n- ReLU\n- dense: {units: 4, name: head.0}\n- dense: 3", &model));
    cr_assert_eq(model.n_layers, 4);
    cr_assert_str_eq(model.layers[0].name, "dense1");
    cr_assert_str_eq(model.layers[1].name, "relu1");
    cr_assert_str_eq(model.layers[2].name, "head.0");
    cr_assert_str_eq(model.layers[3].name, "dense3");
    cr_assert(model.layers[0].settings[0] == 5 && model.layers[2].settings[0] == 4);
    cr_assert(model.optimizer.form == &optimizer_adam.form && model.optimizer.settings[1] == 0.999);
    cr_assert(model.learning_rate == 0.001 && model.batch_size == 100 && model.epochs == 1 && model.train_steps == 0);
}

Test(model, train_steps_alone_lifts_the_default_of_one_epoch)
{
    AUTO(arena) arena = arena_new();
    struct model model;
    CHECK_OK(parse_model(arena, SETTINGS "train_steps: 5000", &model));
    cr_assert(model.epochs == 0 && model.train_steps == 5000);
}

Test(model, hidden_units_resizes_every_dense_layer_but_the_last)
{
    AUTO(arena) arena = arena_new();
    struct model model;
    CHECK_OK(parse_model(arena, LAYERS "- dense: 5\n- dense: 4\n- dense: 3\n- dropout: 0.5", &model));
    CHECK_OK(model_set_hidden_units(&model, 9));
    cr_assert(model.layers[0].settings[0] == 9 && model.layers[1].settings[0] == 9 && model.layers[2].settings[0] == 3);
    CHECK_OK(parse_model(arena, SETTINGS, &model));
    CHECK_ERR(model_set_hidden_units(&model, 9), ERR_INVALID, "this model has none");
}

Test(model, a_broken_file_is_refused_with_line_field_and_cure)
{
    static const struct refusal refusals[] = {
        { "", "model.yml:1: the file is empty" },
        { "layers: [relu]", "model.yml:1: 'data' is missing; add, for example" },
        { "data: {test: {images: a, labels: b}}", "model.yml:1: data: 'train' is missing" },
        { "data:\n  format: parquet", "model.yml:2: data.format: 'parquet' is not known; use one of idx" },
        { DATA_YAML "layers: []", "model.yml:2: layers: has 0 layers; list from 1 to 1024" },
        { LAYERS "  dense: 3", "model.yml:2: layers: expected a list" },
        { LAYERS "- dence: 3", "model.yml:3: layers[0].dence: 'dence' is not known; did you mean 'dense'?" },
        { LAYERS "- lstm: 3", "use one of add, attention, avg_pool" },
        { LAYERS "- dense:3", "layers[0]: 'dense:3' will not do; write, for example, `dense: 100`" },
        { LAYERS "- dense", "model.yml:3: layers[0]: 'units' is missing; write, for example, `dense: 100`" },
        { LAYERS "- dense: 0", "layers[0].dense: '0' will not do; write a whole number from 1 to 1048576" },
        { LAYERS "- dense: [3]", "layers[0].dense: a list will not do" },
        { LAYERS "- dense: {unit: 3}", "layers[0].dense.unit: unknown key; did you mean 'units'?" },
        { LAYERS "- dense:\n  units: 3", "model.yml:4: layers[0].units: stands beside 'dense'; indent" },
        { LAYERS "- relu\n-\n", "model.yml:4: layers[1]: expected a name and its settings" },
        { LAYERS "- relu: 3", "layers[0].relu: relu takes no setting" },
        { LAYERS "- conv: 3", "layers[0].conv: 'size' is missing" },
        { LAYERS "- conv: {filters: 1, size: 3, stride: }", "layers[0].conv.stride: has no value" },
        { LAYERS "- dropout: 50%", "layers[0].dropout: '50%' will not do; write a number from 0 to 0.99" },
        { LAYERS "- dense: {units: 3, name: a/b}", "layers[0].dense.name: 'a/b' will not do; use 1 to 64 letters" },
        { LAYERS "- dense: 3\n- relu: {name: dense1}", "model.yml:4: layers[1].relu: the layer on line 3 is also" },
        { SETTINGS "optimiser: sgd", "model.yml:3: optimiser: unknown key; did you mean 'optimizer'?" },
        { SETTINGS "optimizer: {sgd: {momentum: 2}}", "optimizer.sgd.momentum: '2' will not do" },
        { SETTINGS "learning_rate: 0,001", "with a point for decimals" },
        { SETTINGS "epochs:", "model.yml:3: epochs: has no value" },
        { SETTINGS "epochs: 1\nepochs: 2", "model.yml:3: epochs: given again on line 4" },
    };
    check_refusals(refusals, COUNT(refusals));
}

Test(model, shapes_that_do_not_fit_are_refused_at_their_layer)
{
    static const struct refusal refusals[] = {
        { LAYERS "- dense: 3\n- conv: {filters: 1, size: 3}", "model.yml:4: layers[1].conv: conv needs an image" },
        { LAYERS "- dense: 3\n- max_pool", "model.yml:4: layers[1]: max_pool needs an image" },
        { LAYERS "- conv: {filters: 1, size: 4}", "a size of 4 has no centre to pad around; use an odd size" },
        { LAYERS "- conv: {filters: 1, size: 9, padding: valid}", "a size of 9 does not fit its 8x8 input" },
        { LAYERS "- max_pool: 3\n- max_pool: 3", "model.yml:4: layers[1].max_pool: a size of 3 does not fit its 2x2" },
        { LAYERS "- conv: {filters: 2, size: 3}", "model.yml:3: layers[0].conv: cross_entropy needs a score for each" },
        { LAYERS "- relu", "no layer has anything to learn" },
        { LAYERS "- dense: 1e6\n- dense: 1e6",
          "model.yml:4: layers[1].dense: needs a tensor of 1000000x1000000, over" },
    };
    check_refusals(refusals, COUNT(refusals));
}

Test(model, more_layers_than_the_limit_are_refused)
{
    AUTO(arena) arena = arena_new();
    AUTO_BUF text = { 0 };
    buf_puts(&text, LAYERS);
    for (int i = 0; i < MODEL_LAYERS_MAX; i++)
        buf_puts(&text, "- dense: 2\n");
    CHECK_OK(build(arena, buf_text(&text)));
    buf_puts(&text, "- dense: 2\n");
    CHECK_ERR(build(arena, buf_text(&text)), ERR_INVALID, "layers[1024].dense: is past the limit of 1024 layers");
}

/* "NAME<INPUT+OTHER ..." */
static const char *describe_wiring(struct arena *arena, const char *text)
{
    struct model model;
    CHECK_OK(parse_model(arena, text, &model));
    AUTO_BUF wiring = { 0 };
    for (const struct choice *layer = model.layers; layer < model.layers + model.n_layers; layer++) {
        buf_printf(&wiring, "%s%s", layer > model.layers ? " " : "", layer->name);
        for (size_t i = 0; i <= layer->n_others; i++) {
            const struct origin *origin = i > 0 ? &layer->others[i - 1] : &layer->input;
            const char *data = origin->name ? origin->name : "data";
            buf_printf(&wiring, "%c%s", i > 0 ? '+' : '<', origin->layer < 0 ? data : model.layers[origin->layer].name);
        }
    }
    return arena_strdup(arena, buf_text(&wiring));
}

Test(model, blocks_unroll_into_layers_that_say_what_they_read)
{
    AUTO(arena) arena = arena_new();
    cr_assert_str_eq(describe_wiring(arena, LAYERS "- residual: [relu, tanh]\n"
                                                   "- residual: {skip: [dense: 2], layers: [dense: 2], name: out}"),
                     "relu1<data tanh1<relu1 add1<tanh1+data dense1<add1 dense2<add1 out<dense2+dense1");
    cr_assert_str_eq(describe_wiring(arena, LAYERS "- repeat: {times: 2, layers: [relu: {name: a}, tanh, add: a]}\n"
                                                   "- concatenate: {with: [a.1, tanh1], input: wide}"),
                     "a.1<data tanh1<a.1 add1<tanh1+a.1 a.2<add1 tanh2<a.2 add2<tanh2+a.2 concatenate1<wide+a.1+tanh1");
}

#define TOKENS LAYERS "- embedding: {size: 4, input: tokens}\n"

Test(model, a_graph_that_does_not_join_up_is_refused_with_the_cure)
{
    static const struct refusal refusals[] = {
        { LAYERS "- residual: [dense: 3]", "model.yml:3: layers[0].residual: cannot add 8x8x1 to 3; give both" },
        { LAYERS "- residual", "needs its settings; write, for example, `residual: [" },
        { LAYERS "- residul: [relu]", "did you mean 'residual'?" },
        { LAYERS "- residual: {skip: [relu]}", "'layers' is missing" },
        { LAYERS "- repeat: {layers: [relu]}", "'times' is missing" },
        { LAYERS "- repeat: {times: 999, layers: [repeat: {times: 999, layers: [relu]}]}", "past the limit of 1024" },
        { LAYERS "- dense: 3\n- add: dense2",
          "model.yml:4: layers[1].add: no input or earlier layer is called 'dense2'; did you mean 'dense1'?" },
        { LAYERS "- dense: 3\n- add: trunk", "model.yml:4: layers[1].add: no earlier layer is called 'trunk'" },
        { LAYERS "- dense: 3\n- add: []", "has 0 names" },
        { LAYERS "- dense: 3\n- concatenate: images", "cannot join 8x8x1 to 3, since only their last axes" },
        { LAYERS "- dense: 3\n- dense: {units: 3, input: images}",
          "model.yml:3: layers[0].dense: no later layer reads" },
        { LAYERS "- dense: 3 # or tokens", "the data has the inputs images, tokens; choose one" },
        { LAYERS "- dense: {units: 3, input: tokens}", "its input is ids; put `embedding: N` before it" },
        { LAYERS "- embedding: 3", "embedding needs ids" },
        { LAYERS "- dense: classes", "this data does not give a number of classes" },
        { LAYERS "- attention: 1", "attention needs a sequence of vectors, but its input is 8x8x1" },
        { LAYERS "- conv: {filters: 4, size: 1, groups: 2}", "2 groups cannot share 1 channels and 4 filters" },
        { LAYERS "- dense: 3\n- global_pool", "global_pool needs an image or a sequence" },
        { LAYERS "- dense: 3\nloss: squared_error", "a sample has 1 and the layers give 3; end them with `dense: 1`" },
        { TOKENS "- attention: 3", "3 heads cannot share a width of 4" },
        { TOKENS "- avg_pool", "avg_pool needs an image, but its input is a sequence" },
        { TOKENS "- dense: 3", "the layers give 6x3, but a sample has one label; put `global_pool`" },
    };
    check_refusals(refusals, COUNT(refusals));
}
