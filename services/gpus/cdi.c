/* A spec is written for an image, which its hooks then alter: they link the libraries' short names, and renew the
 * loader's cache. Our containers have the host's /usr and cache, read-only, so no hook is run. The libraries are
 * gathered in GRANT_LIBRARIES instead, under every name that they have on the host. */
#include "gpus/sources.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "yml/yml.h"

#define KIND "nvidia.com/gpu"
#define MPS_PIPES "/tmp/nvidia-mps" /* through which CUDA would use a server on the host, and so every card */

static bool fits(const char *pattern, const char *text)
{
    return text && fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

static const char *text_at(const struct yml *map, const char *key)
{
    const struct yml *value = yml_get(map, key);
    return value ? value->text : NULL;
}

/* One that is missing or is no list is empty. */
static const struct yml *list_at(const struct yml *map, const char *key)
{
    static const struct yml empty = { .kind = YML_LIST };
    const struct yml *list = yml_get(map, key);
    return list && list->kind == YML_LIST ? list : &empty;
}

static struct err *read_path(const struct yml *map, const char *key, const char **path)
{
    *path = text_at(map, key);
    return fits("/*", *path) ? NULL : yml_refuse(map, "'%s' must be an absolute path", key);
}

/* A display's nodes are no use to CUDA. They reach the host's screen, and after a reboot may be another card's. */
static struct err *read_node(struct arena *arena, const struct yml *node, struct grant *grant)
{
    const char *place, *source;
    TRY(read_path(node, "path", &place));
    TRY(read_path(node, text_empty(text_at(node, "hostPath")) ? "path" : "hostPath", &source));
    if (fits("/dev/@(dri/*|nvidia-modeset)", place))
        return NULL;
    AUTO(err) err = grant_add_device(arena, grant, source, place);
    return err ? yml_refuse(node, "%s", err->message) : NULL;
}

static void add_library(struct arena *arena, struct grant *grant, const char *source, const char *real)
{
    const char *name = basename(source);
    const char *pattern = arena_printf(arena, "%.*s.so*", (int)(strstr(name, ".so") - name), name);
    for (const char **path = grant_find(arena, grant_folder_of(arena, source), pattern); *path; path++) {
        AUTO_FREE char *target = realpath(*path, NULL);
        if (text_equal(target, real))
            grant_gather(arena, grant, *path, GRANT_LIBRARIES);
    }
}

static struct err *read_mount(struct arena *arena, const struct yml *mount, struct grant *grant)
{
    const char *place, *source;
    TRY(read_path(mount, "containerPath", &place));
    TRY(read_path(mount, "hostPath", &source));
    if (text_equal(place, MPS_PIPES))
        return NULL;
    AUTO_FREE char *real = realpath(source, NULL);
    if (!real) /* a daemon's socket is there only while it runs */
        return text_ends_with(source, "/socket") ? NULL : yml_refuse(mount, "cannot find %s", source);
    if (fits("lib*.so?(.*)", basename(source)))
        add_library(arena, grant, source, real);
    else if (text_ends_with(grant_folder_of(arena, place), "/bin"))
        grant_gather(arena, grant, source, GRANT_PROGRAMS);
    else if (!fits("/@(usr|lib|lib64|sbin)/*", place)) /* there the container has the host's own */
        grant_add_file(arena, grant, source, place);
    return NULL;
}

static struct err *read_edits(struct arena *arena, const struct yml *owner, struct grant *grant)
{
    const struct yml *edits = yml_get(owner, "containerEdits");
    const struct yml *nodes = list_at(edits, "deviceNodes"), *mounts = list_at(edits, "mounts");
    const struct yml *env = list_at(edits, "env");
    for (size_t i = 0; i < nodes->count; i++)
        TRY(read_node(arena, nodes->items[i], grant));
    for (size_t i = 0; i < mounts->count; i++)
        TRY(read_mount(arena, mounts->items[i], grant));
    for (size_t i = 0; i < env->count; i++) {
        if (!fits("[!=]*=*", env->items[i]->text))
            return yml_refuse(env->items[i], "expected NAME=value");
        *ARENA_PUSH(arena, grant->env, grant->n_env) = env->items[i]->text;
    }
    return NULL;
}

/* The nodes of whole cards among the owner's edits, one after another: "/dev/nvidia0/dev/nvidia1". */
static const char *card_nodes(struct arena *arena, const struct yml *owner)
{
    const struct yml *nodes = list_at(yml_get(owner, "containerEdits"), "deviceNodes");
    const char *all = "";
    for (size_t i = 0; i < nodes->count; i++)
        if (fits("/dev/nvidia+([0-9])", text_at(nodes->items[i], "path")))
            all = arena_printf(arena, "%s%s", all, text_at(nodes->items[i], "path"));
    return all;
}

/* A name that is an index may date from another boot, so the card's node decides. */
static struct err *read_device(struct arena *arena, const struct yml *spec, const struct gpu *gpu, struct grant *grant)
{
    const struct yml *devices = list_at(spec, "devices");
    const char *node = arena_printf(arena, "/dev/nvidia%u", gpu->minor);
    for (size_t i = 0; i < devices->count; i++) {
        const char *name = text_at(devices->items[i], "name");
        if ((text_equal(name, gpu->card.uuid) || fits("?(gpu)+([0-9])", name)) &&
            text_equal(card_nodes(arena, devices->items[i]), node))
            return read_edits(arena, devices->items[i], grant);
    }
    return yml_refuse(spec, "no device stands for card %d alone, which is %s", gpu->card.index, node);
}

/* nvidia-ctk only warns of what it does not find, such as nvidia-uvm before anything has used CUDA since the boot. */
static struct err *check_enough_for_cuda(const struct yml *spec, const struct grant *grant)
{
    static const char *const needed[] = { "/dev/nvidiactl", "/dev/nvidia-uvm", GRANT_LIBRARIES "/libcuda.so.1" };
    for (size_t i = 0; i < COUNT(needed); i++)
        if (!grant_has(grant, needed[i]))
            return yml_refuse(spec, "it gives no %s, which CUDA needs", basename(needed[i]));
    return NULL;
}

static struct err *read_spec(struct survey *survey, const struct yml *spec)
{
    struct arena *arena = survey->arena;
    struct grant common = { 0 }, *own = ARENA_NEW(arena, struct grant, survey->n_gpus);
    if (*card_nodes(arena, spec))
        return yml_refuse(yml_get(spec, "containerEdits"), "these would give the same card to every job");
    TRY(read_edits(arena, spec, &common));
    TRY(check_enough_for_cuda(spec, &common));
    for (size_t i = 0; i < survey->n_gpus; i++)
        if (!survey->gpus[i].fault)
            TRY(read_device(arena, spec, &survey->gpus[i], &own[i]));
    for (size_t i = 0; i < survey->n_gpus; i++)
        survey->gpus[i].own = own[i];
    survey->common = common;
    survey->cdi_spec = spec->file;
    return NULL;
}

/* Leaves `spec` as it is if the file is another vendor's, whose faults are not our business. */
static struct err *load_if_ours(struct arena *arena, const char *path, const struct yml **spec)
{
    AUTO_BUF text = { 0 };
    AUTO(err) unread = file_read(path, YML_BYTES_MAX, &text);
    if (!strstr(buf_text(&text), KIND) && !strstr(basename(path), "nvidia"))
        return NULL;
    if (unread)
        return TAKE(unread);
    const struct yml *root;
    TRY(yml_parse(arena, path, buf_text(&text), text.length, &root));
    if (text_equal(text_at(root, "kind"), KIND))
        *spec = root;
    return NULL;
}

struct err *cdi_read(struct survey *survey, const char *const *folders)
{
    const struct yml *spec = NULL;
    for (; *folders; folders++)
        for (const char **path = grant_find(survey->arena, *folders, "*.@(json|yaml)"); *path; path++)
            TRY(load_if_ours(survey->arena, *path, &spec));
    return spec ? read_spec(survey, spec) : NULL;
}
