#include "model/model.h"

#include "model/choice.h"
#include "model/layers.h"
#include "ops/cross_entropy.h"
#include "ops/dense.h"
#include "ops/optimizers.h"

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

static struct err *read_path(const struct yml *map, const char *key, const char *example, const char **path)
{
    const struct yml *node;
    TRY(yml_require(map, key, example, &node));
    return yml_text(node, path);
}

static struct err *read_files(const struct yml *data, const char *key, struct dataset_files *files)
{
    const struct yml *node;
    TRY(yml_require(data, key, "{images: FILE, labels: FILE}", &node));
    TRY(yml_check_keys(node, WORDS("images", "labels")));
    TRY(read_path(node, "images", "train-images-idx3-ubyte.gz", &files->images));
    return read_path(node, "labels", "train-labels-idx1-ubyte.gz", &files->labels);
}

static struct err *read_data(const struct yml *root, struct model *model)
{
    const struct yml *data;
    TRY(yml_require(root, "data", "{train: {images: FILE, labels: FILE}, test: {images: FILE, labels: FILE}}", &data));
    TRY(yml_check_keys(data, WORDS("format", "train", "test")));
    TRY(yml_choice(yml_get(data, "format"), WORDS("idx"), &(int){ 0 }));
    TRY(read_files(data, "train", &model->train));
    return read_files(data, "test", &model->test);
}

static struct err *read_optional(const struct yml *node, const struct form *const *forms, struct choice *choice)
{
    return node ? choice_read(node, forms, false, choice) : NULL;
}

static struct err *read_training(const struct yml *root, struct model *model)
{
    model->loss = choice_default(&loss_cross_entropy.form, model->layers[model->n_layers - 1].source);
    model->optimizer = choice_default(&optimizer_adam.form, root);
    model->epochs = yml_get(root, "train_steps") ? 0 : 1;
    TRY(read_optional(yml_get(root, "loss"), catalog_losses, &model->loss));
    TRY(read_optional(yml_get(root, "optimizer"), catalog_optimizers, &model->optimizer));
    TRY(yml_number(yml_get(root, "learning_rate"), MODEL_RATE_MIN, MODEL_RATE_MAX, &model->learning_rate));
    TRY(yml_number(yml_get(root, "clip_norm"), 0, MODEL_RATE_MAX, &model->clip_norm));
    TRY(yml_int(yml_get(root, "batch_size"), 1, MODEL_BATCH_MAX, &model->batch_size));
    TRY(yml_int(yml_get(root, "epochs"), 1, MODEL_EPOCHS_MAX, &model->epochs));
    TRY(yml_int(yml_get(root, "train_steps"), 0, MODEL_STEPS_MAX, &model->train_steps));
    return yml_int(yml_get(root, "seed"), 0, MODEL_SEED_MAX, &model->seed);
}

struct err *model_read(struct arena *arena, const struct yml *root, struct model *model)
{
    *model = (struct model){ .learning_rate = 0.001, .batch_size = 100 };
    if (root->kind == YML_NULL)
        return yml_refuse(root, "the file is empty; a model needs `data` and `layers`");
    TRY(yml_check_keys(root, WORDS("data", "layers", "loss", "optimizer", "learning_rate", "batch_size", "epochs",
                                   "train_steps", "seed", "clip_norm")));
    TRY(read_data(root, model));
    const struct yml *layers;
    TRY(yml_require(root, "layers", "[dense: 100, relu, dense: 10]", &layers));
    TRY(layers_read(arena, layers, model));
    TRY(choice_refuse_blanks(root));
    return read_training(root, model);
}

struct err *model_set_hidden_units(struct model *model, int64_t units)
{
    int dense_layers = 0;
    for (size_t i = model->n_layers; i-- > 0;)
        if (model->layers[i].form == &layer_dense.form && dense_layers++ > 0)
            model->layers[i].settings[DENSE_UNITS] = (double)units;
    if (dense_layers < 2)
        return err_new(ERR_INVALID, "--hidden_units sizes the dense layers before the last, and this model has none; "
                                    "add one, or leave the flag out");
    return NULL;
}
