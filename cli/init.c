/* `init`: a project that runs as it is, on points of a spiral or on the user's own data. */
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/embedded.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/path.h"

extern const struct embedded cli_templates[];

enum { POINTS = 600, ARMS = 3, BUCKET_STEM_MAX = 40 };

#define CORE_ON_BUCKET "ffdl-learner train model.yml --learning_rate $learning_rate"
#define CORE_ON_SPIRAL CORE_ON_BUCKET " --data ."

/* clang-format off */
static const struct kind {
    const char *framework, *version; /* a NULL framework is any other, and a NULL version must be given */
    const char *template, *file, *command;
    const char *metric;  /* if it reports one, and takes a learning rate, so that it can be swept */
    bool prints_metrics; /* which the manifest must then pick from the log */
} kinds[] = {
    { "native",     "1",      "spiral.yml",          "model.yml", CORE_ON_SPIRAL,     "test/accuracy",  false },
    { "pytorch",    "latest", "train_pytorch.py",    "train.py",  "python3 train.py", "train/accuracy", true },
    { "tensorflow", "latest", "train_tensorflow.py", "train.py",  "python3 train.py", NULL,             false },
    { "caffe",      "cpu",    "run.sh",              "run.sh",    "./run.sh",         NULL,             false },
    { "custom",     NULL,     "run.sh",              "run.sh",    "./run.sh",         NULL,             false },
    { NULL,         "latest", "run.sh",              "run.sh",    "./run.sh",         NULL,             false },
};
/* clang-format on */

struct project {
    struct arena *arena;
    const struct kind *kind;
    const char *folder, *framework, *version, *description, *command;
    const char *model;  /* the text of the kind's file */
    const char *bucket; /* or NULL, if the spiral lies in the folder */
};

static const char *template_named(const char *name)
{
    const struct embedded *template = cli_templates;
    while (!text_equal(template->name, name))
        template ++;
    return template->text;
}

/* Puts the next of `values` for each @, in JSON's quotes, which are YAML's too. A NULL leaves its line out. */
static const char *filled(struct arena *arena, const char *name, const char *const *values)
{
    AUTO_BUF text = { 0 };
    for (char *rest = arena_strdup(arena, template_named(name)), *line; (line = strsep(&rest, "\n")) && rest;) {
        // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): a template has an @ for each value
        const char *before = strsep(&line, "@"), *value = line ? *values++ : NULL;
        json_auto_t *quoted = value ? output_string(value) : NULL;
        if (!line || value)
            buf_printf(&text, "%s%s%s\n", before, value ? json_print(arena, quoted) : "", line ?: "");
    }
    return arena_strdup(arena, buf_text(&text));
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

/* One that any S3 store takes: "my-net-data" for "My Net". */
static const char *bucket_for(struct arena *arena, const char *name)
{
    AUTO_BUF stem = { 0 };
    for (; *name && stem.length < BUCKET_STEM_MAX; name++)
        if (isalnum((unsigned char)*name))
            buf_printf(&stem, "%c", tolower((unsigned char)*name));
        else if (stem.length > 0 && !text_ends_with(buf_text(&stem), "-"))
            buf_puts(&stem, "-");
    return arena_printf(arena, "%s%sdata", buf_text(&stem),
                        stem.length == 0 || text_ends_with(buf_text(&stem), "-") ? "" : "-");
}

static const char *first_folder(struct arena *arena, const char *parent, const char *const *names)
{
    while (*names && !path_is_folder(path_join(arena, parent, *names)))
        names++;
    return *names;
}

static struct err *learn_from_images(struct project *project)
{
    if (given.label)
        return err_new(ERR_INVALID, "--label is for a CSV file; the classes of images are their folders' names");
    const char *train = first_folder(project->arena, given.data, WORDS("train", "training"));
    const char *test = first_folder(project->arena, given.data, WORDS("test", "val", "valid", "validation"));
    /* Beside no folder to test on, `train` may be a class, such as of vehicles. */
    project->model = filled(project->arena, "images.yml", WORDS(train && test ? train : ".", train ? test : NULL));
    project->description = "Tells images apart";
    return NULL;
}

static struct err *learn_from_table(struct project *project)
{
    if (text_empty(given.label))
        return err_new(ERR_INVALID, "name the column of %s to predict, with --label", given.data);
    project->model = filled(project->arena, "table.yml", WORDS(text_base_name(given.data), given.label));
    project->description = arena_printf(project->arena, "Predicts %s", given.label);
    return NULL;
}

static struct err *choose_data(struct project *project)
{
    if (!given.data)
        return given.label ? err_new(ERR_INVALID, "--label needs --data, with the CSV file that has that column")
                           : NULL;
    if (!text_equal(project->framework, "native"))
        return err_new(ERR_INVALID, "--data writes a model for the native framework; a script reads $DATA_DIR itself");
    if (access(given.data, R_OK) != 0)
        return err_errno("cannot read %s", given.data);
    project->bucket = bucket_for(project->arena, path_last_part(project->arena, project->folder));
    project->command = CORE_ON_BUCKET;
    return path_is_folder(given.data) ? learn_from_images(project) : learn_from_table(project);
}

static const char *manifest_of(const struct project *project)
{
    struct arena *arena = project->arena;
    const struct kind *kind = project->kind;
    const char *name = text_printable(arena, path_last_part(arena, project->folder));
    return arena_printf(
        arena, "%s%s%s%s",
        filled(arena, "manifest.yml",
               WORDS(name, project->description, project->framework, project->version, project->command)),
        project->bucket ? filled(arena, "bucket.yml", WORDS(project->bucket)) : template_named("no_bucket.yml"),
        kind->prints_metrics ? template_named("printed_metrics.yml") : "",
        kind->metric ? filled(arena, "settings.yml", WORDS(kind->metric)) : "");
}

static void print_next_steps(const struct project *project)
{
    struct arena *arena = project->arena;
    puts("To run it:");
    if (project->bucket)
        printf("  ffdl data put %s %s\n", text_shell_word(arena, given.data), project->bucket);
    printf("  ffdl train %s --follow\n", text_shell_word(arena, project->folder));
}

static struct err *write_project(const struct project *project)
{
    struct arena *arena = project->arena;
    const char *folder = project->folder;
    const struct embedded files[] = {
        { "manifest.yml", manifest_of(project) },
        { project->kind->file, project->model },
        { "spiral.csv", project->bucket ? NULL : spiral(arena) },
        { ".ffdlignore", template_named("ffdlignore") },
    };
    json_auto_t *names = json_array();
    output_heading("Creating project '%s'...", folder);
    if (mkdir(folder, 0777) != 0)
        return errno == EEXIST ? err_new(ERR_CONFLICT, "%s is already there; choose another name", folder)
                               : err_errno("cannot make the folder %s", folder);
    for (const struct embedded *file = files; file < files + COUNT(files); file++) {
        if (!file->text)
            continue;
        TRY(file_write(arena_printf(arena, "%s/%s", folder, file->name), file->text,
                       path_mode(text_starts_with(file->text, "#!") ? 0777 : 0666)));
        json_array_append_new(names, json_string(file->name));
        if (!given.json)
            printf("  adding: %s\n", file->name);
    }
    if (!given.json)
        print_next_steps(project);
    output_done(json_pack("{so sO ss*}", "project", output_string(folder), "files", names, "bucket", project->bucket));
    return NULL;
}

struct err *cli_init(struct arena *arena, const char *const *arguments)
{
    const char *framework = given.type ?: "native";
    const struct kind *kind = kinds;
    while (kind->framework && !text_equal(kind->framework, framework))
        kind++;
    struct project project = { .arena = arena,
                               .kind = kind,
                               .folder = arguments[0],
                               .framework = framework,
                               .version = given.version ?: kind->version,
                               .description = "Tells the three arms of a spiral apart",
                               .command = kind->command,
                               .model = template_named(kind->template) };
    if (!project.version)
        return err_new(ERR_INVALID, "for --type custom, name the image with --version, such as python:3.12");
    if (!*framework || !*project.version)
        return err_new(ERR_INVALID, "--type and --version cannot be empty; `ffdl frameworks` lists the choices");
    TRY(choose_data(&project));
    return write_project(&project);
}
