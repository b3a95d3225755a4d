#include "settings/offer.h"

#include <string.h>

#include "base/text.h"
#include "image_name/image_name.h"
#include "tree/tree.h"

struct err *offer_find_framework(const struct offer *offer, const char *name, const struct framework **out)
{
    AUTO(arena) scratch = arena_new();
    const char **usable = ARENA_NEW(scratch, const char *, offer->n_frameworks + 1);
    const struct framework *found = NULL;
    for (size_t i = 0, count = 0; i < offer->n_frameworks; i++) {
        if (text_equal(offer->frameworks[i].name, name))
            found = &offer->frameworks[i];
        if (!offer->frameworks[i].obstacle)
            usable[count++] = offer->frameworks[i].name;
    }
    if (!found)
        return err_new(ERR_INVALID,
                       "this server has no framework '%s'; use one that it has (%s), or have its operator add it", name,
                       text_join(scratch, usable));
    if (found->obstacle)
        return err_new(ERR_INVALID, "this server cannot run '%s': %s; or use a framework that it can run (%s)", name,
                       found->obstacle, text_join(scratch, usable));
    *out = found;
    return NULL;
}

struct err *framework_image(struct arena *arena, const struct framework *framework, const char *version,
                            const char **image)
{
    if (framework->only_these && !text_is_among(version, framework->versions))
        return err_new(ERR_INVALID, "this server has no version '%s' of %s; use one that it has (%s)", version,
                       framework->name, text_join(arena, framework->versions));
    const char *pattern = framework->image, *hole = pattern ? strstr(pattern, FRAMEWORK_VERSION) : NULL;
    *image = pattern;
    if (!hole)
        return NULL;
    *image = arena_printf(arena, "%.*s%s%s", (int)(hole - pattern), pattern, version, hole + strlen(FRAMEWORK_VERSION));
    if (hole == pattern && !image_name_is_valid(*image))
        return err_new(ERR_INVALID,
                       "'%s' is not an image's name; write one such as pytorch/pytorch:latest or "
                       "registry.example.com/team/trainer:1.2, in lower case but for the tag",
                       version);
    if (hole != pattern && !(image_tag_is_valid(version) && image_name_is_valid(*image)))
        return err_new(ERR_INVALID,
                       "'%s' cannot be the tag in %s; use up to %d letters, digits and _.-, starting with a letter or "
                       "digit, or name a whole image under the framework `custom`",
                       version, pattern, IMAGE_TAG_MAX);
    return NULL;
}

struct err *offer_find_volume(struct arena *arena, const struct offer *offer, const char *path, struct volume_path *out)
{
    char *clean = "";
    if (!*offer->volumes)
        return err_new(ERR_INVALID, "this server allows no volumes; use a bucket, or have its operator list the folder "
                                    "under `volumes`");
    if (*path != '/')
        return err_new(ERR_INVALID, "'%s' will not do; give the folder's absolute path", path);
    TRY(err_wrap(tree_clean_path(arena, path, &clean), "'%s' will not do", path));
    /* The longest that fits, since the operator's own folders may be reached through links. */
    const char *whole = arena_printf(arena, "/%s/", clean), *root = "";
    for (const char *const *allowed = offer->volumes; *allowed; allowed++)
        if (strlen(*allowed) > strlen(root) && text_starts_with(whole, arena_printf(arena, "%s/", *allowed)))
            root = *allowed;
    if (!*root)
        return err_new(ERR_INVALID,
                       "'%s' is not in a folder that this server allows (%s); use one of those, or have its operator "
                       "list it under `volumes`",
                       path, text_join(arena, offer->volumes));
    *out = (struct volume_path){ root, clean + MIN(strlen(root), strlen(clean)) };
    return NULL;
}

json_t *offer_to_json(const struct offer *offer)
{
    json_t *frameworks = json_array();
    for (const struct framework *f = offer->frameworks; f < offer->frameworks + offer->n_frameworks; f++)
        json_array_append_new(frameworks, json_pack("{ss ss* ss* so sb ss*}", "name", f->name, "prefix", f->prefix,
                                                    "image", f->image, "versions", json_texts(f->versions),
                                                    "only_these", f->only_these, "obstacle", f->obstacle));
    return memory_check(json_pack("{so so sb sb}", "frameworks", frameworks, "volumes", json_texts(offer->volumes),
                                  "elastic", offer->elastic, "own_folders", offer->own_folders));
}

struct offer offer_from_json(struct arena *arena, const json_t *json)
{
    const json_t *frameworks = json_object_get(json, "frameworks");
    struct offer offer = { .volumes = json_member_texts(arena, json, "volumes"),
                           .elastic = json_is_true(json_object_get(json, "elastic")),
                           .own_folders = json_is_true(json_object_get(json, "own_folders")) };
    for (size_t i = 0; i < json_array_size(frameworks); i++) {
        const json_t *item = json_array_get(frameworks, i);
        *ARENA_PUSH(arena, offer.frameworks, offer.n_frameworks) = (struct framework){
            .name = json_member_copy(arena, item, "name"),
            .prefix = json_member_copy(arena, item, "prefix"),
            .image = json_member_copy(arena, item, "image"),
            .versions = json_member_texts(arena, item, "versions"),
            .only_these = json_is_true(json_object_get(item, "only_these")),
            .obstacle = json_member_copy(arena, item, "obstacle"),
        };
    }
    return offer;
}
