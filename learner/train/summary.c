#include "train/summary.h"

#include <jansson.h>
#include <string.h>
#include <sys/resource.h>

#include "base/file.h"

static int64_t peak_memory(void)
{
    struct rusage usage;
    return getrusage(RUSAGE_SELF, &usage) == 0 ? usage.ru_maxrss * KIB : 0;
}

static json_t *new_summary(const struct trainer *trainer, const struct device *device, const struct outcome *outcome)
{
    const struct model *model = trainer->model;
    const struct {
        const char *key;
        json_t *value;
    } fields[] = {
        { "steps", json_integer(trainer->steps) },
        { "epochs", json_real((double)trainer->steps / (double)trainer->steps_per_epoch) },
        { "stopped", json_boolean(outcome->stopped) },
        { "samples", json_integer(outcome->samples) },
        { "train_seconds", json_real(outcome->seconds) },
        { "samples_per_second", json_real((double)outcome->samples / outcome->seconds) },
        { "train_loss", json_real(tally_loss(&outcome->train)) },
        { "train_accuracy", json_real(tally_accuracy(&outcome->train)) },
        { "test_loss", json_real(tally_loss(&outcome->test)) },
        { "test_accuracy", json_real(tally_accuracy(&outcome->test)) },
        { "parameters", json_integer(trainer_parameters(trainer)) },
        { "optimizer", json_string(model->optimizer.form->name) },
        { "learning_rate", json_real(model->learning_rate) },
        { "batch_size", json_integer(model->batch_size) },
        { "seed", json_integer(model->seed) },
        { "device", json_string(device->description) },
        { "peak_memory_bytes", json_integer(peak_memory()) },
        { "version", json_string(FFDL_VERSION) },
    };
    json_t *summary = json_object();
    for (size_t i = 0; i < COUNT(fields); i++)
        json_object_set_new(summary, fields[i].key, fields[i].value);
    return summary;
}

struct err *summary_save(const char *path, const struct trainer *trainer, const struct device *device,
                         const struct outcome *outcome)
{
    json_t *summary = new_summary(trainer, device, outcome);
    AUTO_FREE char *json = memory_check(json_dumps(summary, JSON_INDENT(2) | JSON_REAL_PRECISION(9)));
    json_decref(summary);
    const char *text = arena_printf(trainer->arena, "%s\n", json);
    return file_replace(path, text, strlen(text), 0644);
}
