#include "model/model.h"

#include "model/brought.h"
#include "model/choice.h"
#include "model/layers.h"
#include "ops/cross_entropy.h"
#include "ops/dense.h"
#include "ops/optimizers.h"
#include "ops/pointwise_losses.h"

static struct err *read_optional(const struct yml *node, const struct form *const *forms, struct choice *choice)
{
    return node ? choice_read(node, forms, false, choice) : NULL;
}

static enum labels_wanted labels_wanted(const struct form *loss)
{
    if (loss == &loss_binary_cross_entropy.form)
        return LABELS_BINARY;
    return loss == &loss_squared_error.form ? LABELS_TARGETS : LABELS_CLASSES;
}

static struct err *read_training(const struct yml *root, struct model *model)
{
    const struct yml *last = model->brought.file ? model->brought.source : model->layers[model->n_layers - 1].source;
    model->loss = choice_default(&loss_cross_entropy.form, last);
    model->optimizer = choice_default(&optimizer_adam.form, root);
    model->epochs = yml_get(root, "train_steps") ? 0 : 1;
    TRY(read_optional(yml_get(root, "loss"), catalog_losses, &model->loss));
    model->data.wanted = labels_wanted(model->loss.form);
    TRY(read_optional(yml_get(root, "optimizer"), catalog_optimizers, &model->optimizer));
    TRY(yml_number(yml_get(root, "learning_rate"), MODEL_RATE_MIN, MODEL_RATE_MAX, &model->learning_rate));
    TRY(yml_number(yml_get(root, "clip_norm"), 0, MODEL_RATE_MAX, &model->clip_norm));
    TRY(yml_int(yml_get(root, "batch_size"), 1, MODEL_BATCH_MAX, &model->batch_size));
    TRY(yml_int(yml_get(root, "epochs"), 1, MODEL_EPOCHS_MAX, &model->epochs));
    TRY(yml_int(yml_get(root, "train_steps"), 0, MODEL_STEPS_MAX, &model->train_steps));
    return yml_int(yml_get(root, "seed"), 0, MODEL_SEED_MAX, &model->seed);
}

enum stopping_setting { STOPPING_PATIENCE, STOPPING_MIN_DELTA };

static const struct form early_stopping = {
    .name = "early_stopping",
    .example = "early_stopping: {patience: 3}",
    .settings = {
        [STOPPING_PATIENCE] = { "patience", 1, MODEL_EPOCHS_MAX, .required = true, .whole = true },
        [STOPPING_MIN_DELTA] = { "min_delta", 0, 1e30, .fallback = 0 },
    },
};

static struct err *read_schedule(const struct yml *root, struct model *model)
{
    model->schedule = choice_default(rate_constant, root);
    TRY(read_optional(yml_get(root, "schedule"), rate_forms, &model->schedule));
    return yml_int(yml_get(root, "warmup_steps"), 0, MODEL_STEPS_MAX, &model->warmup_steps);
}

static struct err *read_judging(const struct yml *root, struct judging *judging)
{
    const struct yml *given = yml_get(root, early_stopping.name);
    struct choice stopping = choice_default(&early_stopping, given);
    int best_by = METRIC_LOSS;
    TRY(given ? choice_read_settings(given, false, &stopping) : NULL);
    TRY(yml_choice(yml_get(root, "best_by"), metric_names, &best_by));
    judging->best_by = best_by;
    judging->patience = (int64_t)stopping.settings[STOPPING_PATIENCE];
    judging->min_delta = stopping.settings[STOPPING_MIN_DELTA];
    return yml_int(yml_get(root, "test_every"), 1, MODEL_STEPS_MAX, &judging->test_every);
}

static struct err *read_hidden_units(const struct yml *node, struct model *model)
{
    int64_t units = 0;
    TRY(yml_int(node, 1, DENSE_UNITS_MAX, &units));
    AUTO(err) err = node ? model_set_hidden_units(model, units) : NULL;
    return err ? yml_refuse(node, "there is no dense layer before the last; add one, or remove the key") : NULL;
}

static struct err *read_net(struct arena *arena, const struct yml *root, struct model *model)
{
    const struct yml *layers = yml_get(root, "layers"), *onnx = yml_get(root, "onnx");
    if (layers && onnx)
        return yml_refuse(onnx, "takes the place of `layers`; remove one of the two");
    if (onnx)
        return brought_read(arena, onnx, &model->brought);
    TRY(yml_require(root, "layers", "[dense: 100, relu, dense: 10]", &layers));
    return layers_read(arena, layers, model);
}

struct err *model_read(struct arena *arena, const struct yml *root, struct model *model)
{
    *model = (struct model){ .learning_rate = 0.001, .batch_size = 100, .source = root };
    if (root->kind == YML_NULL)
        return yml_refuse(root, "the file is empty; a model needs `data` and `layers`");
    TRY(yml_check_keys(root, WORDS("data", "layers", "onnx", "loss", "optimizer", "learning_rate", "batch_size",
                                   "epochs", "train_steps", "seed", "clip_norm", "schedule", "warmup_steps",
                                   "early_stopping", "best_by", "test_every", "hidden_units")));
    TRY(data_spec_read(arena, root, &model->data));
    TRY(read_net(arena, root, model));
    TRY(yml_refuse_blanks(root));
    TRY(read_hidden_units(yml_get(root, "hidden_units"), model));
    TRY(read_schedule(root, model));
    TRY(read_judging(root, &model->judging));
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
    model->hidden_units = units;
    return NULL;
}
