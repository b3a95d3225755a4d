#include "support/support.h"

#include "base/buf.h"
#include "base/text.h"
#include "job/volumes.h"
#include "runner/layout.h"

static struct layout plan(struct arena *arena, struct manifest spec)
{
    spec.command = "true";
    return layout_plan(arena, &(struct assignment){ .job_id = "training-x", .learner_number = 1, .spec = spec },
                       "default");
}

static const char *lines_from(struct arena *arena, const char **lines, size_t count, const char *prefix)
{
    AUTO_BUF text = { 0 };
    for (size_t i = 0; i < count; i++)
        if (text_starts_with(lines[i], prefix))
            buf_printf(&text, "%s;", lines[i]);
    return arena_strdup(arena, buf_text(&text));
}

Test(layout, the_manifests_variables_are_set_and_only_hyperparams_are_shown)
{
    AUTO(arena) arena = arena_new();
    struct variable env[] = { { "MODEL_TOKEN", "hunter2" }, { "MODEL_DIR", "/elsewhere" } };
    struct variable hyperparams[] = { { "MODEL_DEPTH", "4" } };
    struct layout layout = plan(arena, (struct manifest){ .env = { env, 2 }, .hyperparams = { hyperparams, 1 } });
    cr_assert_str_eq(lines_from(arena, layout.env, layout.n_env, "MODEL_"),
                     "MODEL_DEPTH=4;MODEL_DIR=/job/model-code;MODEL_TOKEN=hunter2;");
    cr_assert_str_eq(lines_from(arena, layout.shown_env, layout.n_env, "MODEL_"),
                     "MODEL_DEPTH=4;MODEL_DIR=/job/model-code;MODEL_TOKEN is set by `env`;");
}

Test(layout, each_type_of_store_has_ffdls_folders)
{
    static const char *const expected[STORE_TYPE_COUNT][3] = {
        [STORE_MOUNT_COS] = { "/mnt/data/in/part", "/mnt/results/out/training-x", "/mnt/results/out" },
        [STORE_S3_DATASTORE] = { "/job/in/part", "/job/out", "" },
        [STORE_SWIFT_DATASTORE] = { "/job/in/part", "/job/out", "" },
        [STORE_MOUNT_VOLUME] = { "/mnt/data/in/part", "/mnt/results/out", "/mnt/results/out" },
    };
    AUTO(arena) arena = arena_new();
    for (enum store_type type = 0; type < STORE_TYPE_COUNT; type++) {
        struct data_store store = { .type = type, .data = { "in", "part/" }, .results = { "out", "" } };
        struct layout layout = plan(arena, (struct manifest){ .stores = &store, .n_stores = 1 });
        cr_assert_str_eq(layout.data_dir, expected[type][0]);
        cr_assert_str_eq(layout.result_dir, expected[type][1]);
        cr_assert_str_eq(layout.result_bucket_dir, expected[type][2]);
        cr_assert_eq(layout.results_in_volume, type == STORE_MOUNT_VOLUME);
    }
}

Test(layout, volumes_are_bound_with_the_outer_folder_first)
{
    AUTO(arena) arena = arena_new();
    struct data_store stores[] = {
        { .type = STORE_MOUNT_VOLUME, .data = { "in", "part/" }, .results = { "out", "" }, .connection.path = "/a" },
        { .type = STORE_MOUNT_COS, .data = { "bucket", "" } },
        { .type = STORE_MOUNT_VOLUME, .data = { "in", "" }, .connection.path = "/b" },
    };
    struct volume_binds binds = volume_binds(arena, &(struct manifest){ .stores = stores, .n_stores = 3 });
    AUTO_BUF text = { 0 };
    for (const struct volume_bind *bind = binds.items; bind < binds.items + binds.count; bind++)
        buf_printf(&text, "%s %s %s %d;", bind->volume, bind->folder, bind->place, bind->results);
    cr_assert_str_eq(buf_text(&text), "/b in /mnt/data/in 0;/a in/part /mnt/data/in/part 0;/a out /mnt/results/out 1;");
}
