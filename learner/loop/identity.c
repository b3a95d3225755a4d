#include "loop/identity.h"

#include <inttypes.h>
#include <isa-l/crc.h>
#include <isa-l/crc64.h>
#include <string.h>

#include "base/buf.h"
#include "base/text.h"

enum { DIFFERENCES_NAMED_MAX = 3 };

#define SET(object, key, ...) json_object_set_new(object, key, json_sprintf(__VA_ARGS__))

static void put_setting(struct buf *text, const struct setting *setting, double value)
{
    if (setting->choices)
        buf_printf(text, " %s=%s", setting->name, setting->choices[(int)value]);
    else if (setting->or_classes && value == SETTING_CLASSES)
        buf_printf(text, " %s=classes", setting->name);
    else
        buf_printf(text, " %s=%.15g", setting->name, value);
}

/* Defaults are left out, so that it does not matter how a file spells a thing, nor that a version adds a setting. */
static void put_choice(struct buf *text, const struct choice *choice)
{
    buf_puts(text, choice->form->name);
    for (int i = 0; choice->form->settings[i].name; i++)
        if (choice->settings[i] != choice->form->settings[i].fallback)
            put_setting(text, &choice->form->settings[i], choice->settings[i]);
}

static void set_choice(json_t *object, const char *key, const struct choice *choice)
{
    AUTO_BUF text = { 0 };
    put_choice(&text, choice);
    SET(object, key, "%s", text.data);
}

static const char *origin_name(const struct model *model, const struct origin *origin)
{
    if (origin->layer != ORIGIN_DATA)
        return model->layers[origin->layer].name;
    return origin->name ? origin->name : "the data";
}

static void set_layer(struct arena *arena, json_t *object, const struct model *model, const struct choice *layer)
{
    AUTO_BUF text = { 0 };
    put_choice(&text, layer);
    buf_printf(&text, " on %s", origin_name(model, &layer->input));
    for (size_t i = 0; i < layer->n_others; i++)
        buf_printf(&text, ", %s", origin_name(model, &layer->others[i]));
    SET(object, arena_printf(arena, "the layer %s", layer->name), "%s", text.data);
}

static void put_modules(struct buf *text, const char *key, const char *const *modules)
{
    for (; modules && *modules; modules++)
        buf_printf(text, " %s=%s", key, *modules);
}

static void set_brought(json_t *object, const struct brought *brought)
{
    AUTO_BUF text = { 0 };
    buf_printf(&text, "checksum=%08" PRIx32 " weights=%s head=%" PRId64, imported_checksum(brought->file),
               brought->changes.new_weights ? "new" : "file", brought->changes.head_units);
    put_modules(&text, "freeze", brought->changes.freeze);
    put_modules(&text, "unfreeze", brought->changes.unfreeze);
    SET(object, "onnx", "%s", text.data);
}

static struct err *set_samples(struct arena *arena, json_t *object, const char *key, struct feed *feed)
{
    uint32_t checksum;
    TRY(feed_checksum(feed, &checksum));
    SET(object, key, "%" PRId64 " samples of %s with the checksum %08" PRIx32, feed->samples->count,
        schema_inputs_text(arena, feed->samples->schema), checksum);
    return NULL;
}

static void set_model(json_t *object, const struct model *model, int64_t batch_size)
{
    AUTO(arena) scratch = arena_new();
    for (size_t i = 0; i < model->n_layers; i++)
        set_layer(scratch, object, model, &model->layers[i]);
    if (model->brought.file)
        set_brought(object, &model->brought);
    set_choice(object, "loss", &model->loss);
    set_choice(object, "optimizer", &model->optimizer);
    SET(object, "batch_size", "%" PRId64, batch_size);
    SET(object, "seed", "%" PRId64, model->seed);
    SET(object, "shuffle_window", "%" PRId64, model->data.shuffle_window);
    SET(object, "best_by", "%s", metric_names[model->judging.best_by]);
}

struct err *identity_fixed(const struct trainer *trainer, json_t **out)
{
    AUTO(arena) scratch = arena_new();
    const char *schema = schema_print(scratch, trainer->dataset->schema);
    json_auto_t *fixed = json_object();
    TRY(set_samples(scratch, fixed, "the training data", trainer->train.feed));
    TRY(set_samples(scratch, fixed, "the test data", trainer->test.feed));
    SET(fixed, "the checksum of what was learnt from the data", "%08" PRIx32,
        crc32_gzip_refl(0, (const uint8_t *)schema, strlen(schema)));
    set_model(fixed, trainer->model, trainer->train.feed->whole_size);
    *out = TAKE(fixed);
    return NULL;
}

json_t *identity_tunable(const struct model *model)
{
    json_t *tunable = json_object();
    SET(tunable, "learning_rate", "%.15g", model->learning_rate);
    SET(tunable, "warmup_steps", "%" PRId64, model->warmup_steps);
    set_choice(tunable, "schedule", &model->schedule);
    SET(tunable, "clip_norm", "%.15g", model->clip_norm);
    SET(tunable, "test_every", "%" PRId64, model->judging.test_every);
    SET(tunable, "early_stopping", "patience=%" PRId64 " min_delta=%.15g", model->judging.patience,
        model->judging.min_delta);
    return tunable;
}

json_t *identity_settings(const struct model *model)
{
    json_t *settings = identity_tunable(model);
    set_model(settings, model, model->batch_size);
    SET(settings, "epochs", "%" PRId64, model->epochs);
    SET(settings, "train_steps", "%" PRId64, model->train_steps);
    return settings;
}

struct err *identity_name(struct arena *arena, const struct trainer *trainer, uint32_t start, const char **name)
{
    json_auto_t *all = NULL;
    json_auto_t *tunable = identity_tunable(trainer->model);
    TRY(identity_fixed(trainer, &all));
    json_object_update(all, tunable);
    SET(all, "start", "%" PRIu32, start);
    if (rate_follows_end(&trainer->rates))
        SET(all, "end", "%" PRId64, trainer->span.last_step);
    const char *text = json_print(arena, all);
    *name = arena_printf(arena, "run-%016" PRIx64, crc64_ecma_refl(0, (const uint8_t *)text, strlen(text)));
    return NULL;
}

static const char *quoted(struct arena *arena, const char *text)
{
    return text ? arena_printf(arena, "`%.200s`", text_printable(arena, text)) : "absent";
}

/* What stands before, between and after the two values. */
struct wording {
    const char *before, *between, *after;
};

static const char *list_differences(struct arena *arena, const json_t *before, const json_t *now, struct wording words)
{
    json_auto_t *either = json_deep_copy(now);
    json_object_update_missing(either, (json_t *)before);
    AUTO_BUF text = { 0 };
    const char *key;
    const json_t *unused;
    int count = 0;
    json_object_foreach (either, key, unused) {
        const char *was = json_member_text(before, key), *is = json_member_text(now, key);
        if (!text_equal(was, is) && count++ < DIFFERENCES_NAMED_MAX)
            buf_printf(&text, "%s%.200s %s %s %s %s%s", count > 1 ? "; " : "", text_printable(arena, key), words.before,
                       quoted(arena, was), words.between, quoted(arena, is), words.after);
    }
    if (count > DIFFERENCES_NAMED_MAX)
        buf_printf(&text, "; and %d more", count - DIFFERENCES_NAMED_MAX);
    return arena_strdup(arena, text.data);
}

const char *identity_difference(struct arena *arena, const json_t *before, const json_t *now)
{
    return list_differences(arena, before, now, (struct wording){ "was", "and is now", "" });
}

const char *identity_mismatch(struct arena *arena, const json_t *theirs, const json_t *chiefs)
{
    return list_differences(arena, theirs, chiefs, (struct wording){ "is", "there and", " on the chief" });
}
