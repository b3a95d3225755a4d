#include "gpus/survey.h"

#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/log.h"
#include "base/text.h"
#include "gpus/sources.h"
#include "process/process.h"

/* Where ffdl-learner looks for it, from the folder above its own: on the host, and under /opt/ffdl in a container. */
#define PLUGIN "/lib/ffdl/libffdl-cuda.so"

static const char left_out[] = "the configuration's gpus.use leaves it out";

PRINTF(2, 3) static void warn(struct survey *survey, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    *ARENA_PUSH(survey->arena, survey->warnings, survey->n_warnings) = arena_vprintf(survey->arena, format, args);
    va_end(args);
}

static void list_gpus(struct survey *survey, const struct nvml_report *report)
{
    struct arena *arena = survey->arena;
    survey->driver_version = text_printable(arena, report->version);
    for (unsigned i = 0; i < report->n_cards; i++) {
        const struct nvml_card *card = &report->cards[i];
        *ARENA_PUSH(arena, survey->gpus, survey->n_gpus) = (struct gpu){
            .card = { text_printable(arena, card->uuid), text_printable(arena, card->name), (int)i,
                      card->memory_bytes },
            .minor = card->minor,
            .fault = *card->fault ? arena_strdup(arena, card->fault) : NULL,
        };
    }
}

static bool is_called(const struct card *card, const char *word)
{
    int64_t index;
    return text_to_int(word, &index) ? index == card->index : strcasecmp(word, card->uuid) == 0;
}

static void keep_only(struct survey *survey, const char *const *use)
{
    bool *kept = ARENA_NEW(survey->arena, bool, survey->n_gpus);
    for (; *use; use++) {
        size_t i = 0;
        while (i < survey->n_gpus && !is_called(&survey->gpus[i].card, *use))
            i++;
        if (i < survey->n_gpus)
            kept[i] = true;
        else
            warn(survey, "gpus.use names %s, and there is no such card; `ffdl-server gpus` lists them", *use);
    }
    for (size_t i = 0; i < survey->n_gpus; i++)
        if (!kept[i])
            survey->gpus[i].fault = left_out;
}

static bool any_is_sound(const struct survey *survey)
{
    for (size_t i = 0; i < survey->n_gpus; i++)
        if (!survey->gpus[i].fault)
            return true;
    return false;
}

static void add_plugin(struct survey *survey)
{
    struct arena *arena = survey->arena;
    const char *learner;
    AUTO(err) absent = process_sibling(arena, "ffdl-learner", &learner);
    AUTO_FREE char *real = absent ? NULL : realpath(learner, NULL);
    if (!real)
        return;
    const char *plugin = arena_printf(arena, "%s" PLUGIN, grant_folder_of(arena, grant_folder_of(arena, real)));
    if (access(plugin, F_OK) == 0)
        grant_add_file(arena, &survey->common, plugin, "/opt/ffdl" PLUGIN);
}

static struct err *find_grants(struct survey *survey, const struct gpu_settings *settings,
                               const struct nvml_report *report)
{
    driver_wake(settings->device_folder);
    AUTO(err) stale = cdi_read(survey, settings->cdi_folders);
    if (stale)
        warn(survey, "the CDI spec is not used: %s; write it anew with `nvidia-ctk cdi generate`", stale->message);
    if (!survey->cdi_spec)
        TRY(driver_look(survey, report, settings->device_folder));
    add_plugin(survey);
    return NULL;
}

static void offer(struct survey *survey)
{
    for (size_t i = 0; i < survey->n_gpus; i++) {
        const struct gpu *gpu = &survey->gpus[i];
        if (!gpu->fault)
            *ARENA_PUSH(survey->arena, survey->offered.items, survey->offered.count) = gpu->card;
        else if (gpu->fault != left_out)
            warn(survey, "GPU %zu is not given to jobs: %s", i, gpu->fault);
    }
}

static struct err *look(struct survey *survey, const struct gpu_settings *settings)
{
    AUTO_FREE struct nvml_report *report = memory_new(sizeof *report);
    struct err *err = nvml_ask(report);
    if (err)
        return err_ignore(ERR_NOT_FOUND, err);
    list_gpus(survey, report);
    if (settings->use)
        keep_only(survey, settings->use);
    if (any_is_sound(survey))
        TRY(find_grants(survey, settings, report));
    offer(survey);
    return NULL;
}

struct survey *survey_take(const struct gpu_settings *settings)
{
    struct arena *arena = arena_new();
    struct survey *survey = ARENA_NEW(arena, struct survey, 1);
    survey->arena = arena;
    survey->switched_off = settings->use && !*settings->use;
    AUTO(err) broken = survey->switched_off ? NULL : look(survey, settings);
    if (!broken)
        return survey;
    survey->driver_broken = true;
    warn(survey, "jobs get no GPUs, since NVIDIA's driver does not work: %s", broken->message);
    for (size_t i = 0; i < survey->n_gpus; i++)
        survey->gpus[i].fault = "the driver does not work";
    return survey;
}

void survey_free(struct survey *survey)
{
    arena_free(survey->arena);
}

void survey_warn(const struct survey *survey, const struct survey *earlier)
{
    for (size_t i = 0; i < survey->n_warnings; i++) {
        bool said = false;
        for (size_t e = 0; earlier && e < earlier->n_warnings; e++)
            said = said || text_equal(earlier->warnings[e], survey->warnings[i]);
        if (!said)
            log_warning("%s", survey->warnings[i]);
    }
}

static const struct gpu *find_offered(const struct survey *survey, const char *uuid)
{
    for (size_t i = 0; i < survey->n_gpus; i++)
        if (!survey->gpus[i].fault && text_equal(survey->gpus[i].card.uuid, uuid))
            return &survey->gpus[i];
    return NULL;
}

struct err *survey_grant(const struct survey *survey, struct arena *arena, struct cards cards, struct grant *grant)
{
    AUTO_BUF uuids = { 0 };
    *grant = (struct grant){ 0 };
    for (size_t i = 0; i < cards.count; i++) {
        const struct gpu *gpu = find_offered(survey, cards.items[i].uuid);
        if (!gpu)
            return err_new(ERR_BUSY, "its card %s can no longer be used", cards.items[i].uuid);
        grant_add_all(arena, grant, &gpu->own);
        buf_printf(&uuids, "%s%s", i > 0 ? "," : "", gpu->card.uuid);
    }
    if (cards.count > 0)
        grant_add_all(arena, grant, &survey->common);
    *ARENA_PUSH(arena, grant->env, grant->n_env) = arena_printf(arena, "CUDA_VISIBLE_DEVICES=%s", buf_text(&uuids));
    *ARENA_PUSH(arena, grant->env, grant->n_env) =
        arena_printf(arena, "NVIDIA_VISIBLE_DEVICES=%s", cards.count > 0 ? buf_text(&uuids) : "void");
    return NULL;
}
