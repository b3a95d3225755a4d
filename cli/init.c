/* `init`: a project that needs no bucket, and so runs as it is. */
#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "base/embedded.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/path.h"

extern const struct embedded cli_templates[];

enum { POINTS = 600, ARMS = 3 };

/* clang-format off */
static const struct kind {
    const char *framework, *version; /* a NULL version must be given */
    const char *template, *file, *command;
} kinds[] = {
    { "native",     "1",      "model.yml",           "model.yml", "ffdl-learner train model.yml --data ." },
    { "tensorflow", "latest", "train_tensorflow.py", "train.py",  "python3 train.py" },
    { "pytorch",    "latest", "train_pytorch.py",    "train.py",  "python3 train.py" },
    { "caffe",      "cpu",    "run.sh",              "run.sh",    "./run.sh" },
    { "custom",     NULL,     "run.sh",              "run.sh",    "./run.sh" },
    { NULL,         "latest", "run.sh",              "run.sh",    "./run.sh" }, /* any other */
};
/* clang-format on */

static const char *template_named(const char *name)
{
    const struct embedded *template = cli_templates;
    while (!text_equal(template->name, name))
        template ++;
    return template->text;
}

/* Puts the next of `values` for each @, in JSON's quotes, which are YAML's too. */
static const char *filled(struct arena *arena, const char *template, const char *const *values)
{
    AUTO_BUF text = { 0 };
    for (const char *mark; (mark = strchr(template, '@')); template = mark + 1) {
        json_auto_t *value = json_string(text_printable(arena, *values++));
        buf_printf(&text, "%.*s%s", (int)(mark - template), template, json_print(arena, value));
    }
    return arena_printf(arena, "%s%s", buf_text(&text), template);
}

/* Arms of a spiral, which no straight line can part. */
static const char *spiral(struct arena *arena)
{
    AUTO_BUF table = { 0 };
    buf_puts(&table, "x,y,arm\n");
    for (int i = 0; i < POINTS; i++) {
        double radius = 0.1 + (double)i / POINTS, angle = 2 * M_PI * (i % ARMS) / ARMS + 4 * radius + 0.3 * sin(i * i);
        buf_printf(&table, "%.3f,%.3f,%d\n", radius * cos(angle), radius * sin(angle), i % ARMS);
    }
    return arena_strdup(arena, buf_text(&table));
}

static struct err *write_project(struct arena *arena, const char *folder, const struct embedded *files)
{
    json_auto_t *names = json_array();
    output_heading("Creating project '%s'...", folder);
    if (mkdir(folder, 0777) != 0)
        return errno == EEXIST ? err_new(ERR_CONFLICT, "%s is already there; choose another name", folder)
                               : err_errno("cannot make the folder %s", folder);
    for (const struct embedded *file = files; file->name; file++) {
        TRY(file_write(arena_printf(arena, "%s/%s", folder, file->name), file->text,
                       path_mode(text_starts_with(file->text, "#!") ? 0777 : 0666)));
        json_array_append_new(names, json_string(file->name));
        if (!given.json)
            printf("  adding: %s\n", file->name);
    }
    output_done(json_pack("{so sO}", "project", output_string(folder), "files", names));
    return NULL;
}

struct err *cli_init(struct arena *arena, const char *const *arguments)
{
    const char *framework = given.type ? given.type : "native";
    const struct kind *kind = kinds;
    while (kind->framework && !text_equal(kind->framework, framework))
        kind++;
    const char *version = given.version ? given.version : kind->version;
    if (!version)
        return err_new(ERR_INVALID, "for --type custom, name the image with --version, such as python:3.12");
    if (!*framework || !*version)
        return err_new(ERR_INVALID, "--type and --version cannot be empty; `ffdl frameworks` lists the choices");
    const char *const values[] = { path_last_part(arena, arguments[0]), framework, version, kind->command };
    const struct embedded files[] = {
        { "manifest.yml", filled(arena, template_named("manifest.yml"), values) },
        { kind->file, template_named(kind->template) },
        { "spiral.csv", spiral(arena) },
        { ".ffdlignore", template_named("ffdlignore") },
        { 0 },
    };
    return write_project(arena, arguments[0], files);
}
