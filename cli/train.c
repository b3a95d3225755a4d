#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/pack.h"
#include "yml/yml.h"

static struct err *open_model(const char *path, bool is_folder, int *fd)
{
    if (is_folder)
        return pack_folder(path, fd);
    *fd = open(path, O_RDONLY | O_CLOEXEC);
    if (*fd < 0)
        return err_errno("cannot open %s", path);
    if (lseek(*fd, 0, SEEK_END) < 0)
        return err_new(ERR_INVALID, "%s is a pipe; save the zip to a file first", path);
    return NULL;
}

static struct err *submit(struct arena *arena, struct client *client, const struct http_part *parts)
{
    json_auto_t *answer = NULL;
    TRY(client_call(client, "/v1/models", (struct http_call){ .method = "POST", .parts = parts }, &answer));
    const char *id = json_member_text(answer, "model_id");
    if (!id)
        return err_new(ERR_INTERNAL, "the answer names no job; is DLAAS_URL an ffdl server's?");
    printf("Model ID: %s\nOK\n", text_printable(arena, id));
    fflush(stdout); /* so that the id is the second line even where stderr is mixed in */
    size_t index;
    const json_t *warning;
    json_array_foreach (json_object_get(answer, "warnings"), index, warning)
        if (json_is_string(warning))
            fprintf(stderr, "Warning: %s\n", text_printable(arena, json_string_value(warning)));
    return NULL;
}

struct err *cli_train(struct arena *arena, const char *const *arguments)
{
    const char *manifest_path = arguments[0], *model_path = arguments[1];
    const char *manifest_name = basename(arena_strdup(arena, manifest_path));
    struct stat status;
    if (stat(manifest_path, &status) == 0 && S_ISDIR(status.st_mode))
        return err_new(ERR_INVALID, "%s is a folder; give the manifest first and the model second", manifest_path);
    AUTO_BUF manifest = { 0 };
    AUTO(client) client = NULL;
    TRY(err_wrap(file_read(manifest_path, YML_BYTES_MAX, &manifest), "the manifest"));
    TRY(client_open(&client));

    bool is_folder = stat(model_path, &status) == 0 && S_ISDIR(status.st_mode);
    printf("Deploying model with manifest '%s' and model %s '%s'...\n", manifest_name, is_folder ? "files in" : "file",
           model_path);
    fflush(stdout);
    AUTO_FD model = -1;
    TRY(err_wrap(open_model(model_path, is_folder, &model), "the model"));
    const struct http_part parts[] = {
        { "manifest", manifest_name, { .bytes = buf_text(&manifest), .length = (int64_t)manifest.length } },
        { "model_definition", "model.zip", { .fd = model, .length = lseek(model, 0, SEEK_END) } },
        { 0 },
    };
    return submit(arena, client, parts);
}
