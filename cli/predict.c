/* `predict`: files go to a deployment as they are, and its answers are printed as `ffdl-learner predict` has them. */
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/output.h"
#include "cli/path.h"
#include "cli/serving.h"
#include "cli/walk.h"

#define REQUEST_BYTES_MAX (16 * MIB)

enum { ANSWER_SECONDS = 300 };

struct asking {
    struct arena *arena;
    struct client *client;
    const char *name; /* escaped */
    bool takes_text, refuses_images;
    int64_t samples, files; /* so far */
};

static struct err *post(const struct asking *asking, bool as_seldon, const char *type, const char *bytes, size_t count,
                        json_t **answer)
{
    AUTO(arena) scratch = arena_new();
    const char *path =
        arena_printf(scratch, as_seldon ? "/seldon/%s/api/v0.1/predictions" : "/v2/models/%s/infer", asking->name);
    path = client_query(scratch, path, "length", serving_flags.length);
    path = client_query(scratch, path, "temperature", serving_flags.temperature);
    path = client_query(scratch, path, "seed", serving_flags.seed);
    path = client_query(scratch, path, "allow_unknown", serving_flags.allow_unknown ? "true" : NULL);
    const struct http_call call = { .method = "POST",
                                    .headers = WORDS(arena_printf(scratch, "Content-Type: %s", type)),
                                    .body = &(struct http_body){ .bytes = bytes, .length = (int64_t)count },
                                    .stall_seconds = ANSWER_SECONDS };
    return client_call(asking->client, path, call, answer);
}

static json_t *output_named(const json_t *answer, const char *name)
{
    size_t index;
    json_t *output;
    json_array_foreach (json_object_get(answer, "outputs"), index, output)
        if (text_equal(json_member_text(output, "name"), name))
            return output;
    return NULL;
}

static size_t count_samples(const json_t *output)
{
    return (size_t)json_integer_value(json_array_get(json_object_get(output, "shape"), 0));
}

/* A number came as the shortest text of a float, which to round again might change its last digit. */
static json_t *element_of(const json_t *output, size_t index)
{
    json_t *element = json_array_get(json_object_get(output, "data"), index);
    const bool is_float = json_is_number(element) && text_equal(json_member_text(output, "datatype"), "FP32");
    return is_float ? json_real((float)json_number_value(element)) : json_incref(element);
}

/* One value, or a list if the output has an axis for them. */
static json_t *part_of(const json_t *output, size_t sample)
{
    if (json_array_size(json_object_get(output, "shape")) == 1)
        return element_of(output, sample);
    const size_t width = json_array_size(json_object_get(output, "data")) / MAX(count_samples(output), 1);
    json_t *list = json_array();
    for (size_t i = 0; i < width; i++)
        json_array_append_new(list, element_of(output, sample * width + i));
    return list;
}

/* A class and its probability say all that is wanted of a classifier; of any other model, every output is shown. */
static bool is_shown(const json_t *answer, const char *name)
{
    if (output_named(answer, "class"))
        return text_is_among(name, WORDS("class", "probability"));
    return !output_named(answer, "probabilities") || !text_equal(name, "outputs");
}

static void print_samples(struct asking *asking, const json_t *answer, const char *file)
{
    const json_t *outputs = json_object_get(answer, "outputs"), *output;
    for (size_t sample = 0; sample < count_samples(json_array_get(outputs, 0)); sample++) {
        json_auto_t *line =
            json_pack("{sI so*}", "sample", (json_int_t)++asking->samples, "file", file ? output_string(file) : NULL);
        size_t index;
        json_array_foreach (outputs, index, output)
            if (is_shown(answer, json_member_text(output, "name") ?: ""))
                json_object_set_new(line, json_member_text(output, "name"), part_of(output, sample));
        json_dumpf(line, stdout, JSON_REAL_PRECISION(7));
        putchar('\n');
    }
}

static void print_answer(struct asking *asking, const json_t *answer, const char *file)
{
    const char *text = json_string_value(json_array_get(json_object_get(output_named(answer, "text"), "data"), 0));
    if (given.json || !json_object_get(answer, "outputs"))
        output_json(answer);
    else if (text)
        puts(text);
    else
        print_samples(asking, answer, file);
}

/* Each cell goes as text, as a CSV file has it. */
static json_t *column_of(struct arena *arena, const json_t *rows, const char *name)
{
    json_t *cells = json_array(), *row;
    size_t index;
    json_array_foreach (rows, index, row) {
        json_t *cell = json_object_get(row, name);
        const char *text = !cell || json_is_null(cell) ? "" : json_string_value(cell) ?: json_print(arena, cell);
        json_array_append_new(cells, json_string(text));
    }
    return json_pack("{ss ss s[I] so}", "name", name, "datatype", "BYTES", "shape", (json_int_t)json_array_size(rows),
                     "data", cells);
}

static struct err *request_of_rows(struct arena *arena, json_t *json, const char **request)
{
    json_auto_t *rows = json_is_array(json) ? json_incref(json) : json_pack("[O]", json);
    json_auto_t *names = json_object();
    json_auto_t *inputs = json_array();
    const char *name;
    size_t index;
    json_t *item;
    json_array_foreach (rows, index, item)
        if (json_object_update(names, item) != 0)
            return err_new(ERR_INVALID,
                           "give a row as an object, such as {\"age\": 39}, or a list of those, or a whole "
                           "request with `inputs` or `data`");
    json_object_foreach (names, name, item)
        json_array_append_new(inputs, column_of(arena, rows, name));
    *request = arena_printf(arena, "{\"inputs\":%s}", json_print(arena, inputs));
    return NULL;
}

/* A request of either protocol goes as it is. Anything else is taken for rows. */
static struct err *ask_with_json(const struct asking *asking, const char *text, size_t length, json_t **answer)
{
    AUTO(arena) scratch = arena_new();
    json_auto_t *json = NULL;
    TRY(json_parse(text, length, &json));
    const bool is_seldon = json_is_object(json_object_get(json, "data")) || json_object_get(json, "jsonData") ||
                           json_object_get(json, "strData") || json_object_get(json, "binData");
    if (!is_seldon && !json_is_array(json_object_get(json, "inputs")))
        TRY(request_of_rows(scratch, json, &text));
    return post(asking, is_seldon, "application/json", text, strlen(text), answer);
}

static const char *image_type(const char *bytes)
{
    return text_starts_with(bytes, "\x89PNG") ? "image/png" : text_starts_with(bytes, "\xff\xd8") ? "image/jpeg" : NULL;
}

/* A prompt may begin with anything, so there only the name tells. */
static bool is_json(const struct asking *asking, const char *path, const char *text)
{
    const char *dot = strrchr(path, '.'), first = text[strspn(text, " \t\r\n")];
    return (dot && strcasecmp(dot, ".json") == 0) || (!asking->takes_text && (first == '{' || first == '['));
}

static struct err *read_input(const char *path, struct buf *content)
{
    AUTO(err) err = text_equal(path, "-") ? file_read_fd(STDIN_FILENO, REQUEST_BYTES_MAX, content)
                                          : file_read(path, REQUEST_BYTES_MAX, content);
    if (err_is(err, ERR_INVALID))
        return err_new(ERR_INVALID, "%s is over the 16 MiB that one request may have; split it", path);
    return TAKE(err);
}

static struct err *ask_about(struct asking *asking, const char *path)
{
    AUTO_BUF content = { 0 };
    json_auto_t *answer = NULL;
    TRY(read_input(path, &content));
    const char *bytes = text_past_mark(buf_text(&content)), *image = image_type(bytes);
    const size_t count = content.length - (size_t)(bytes - buf_text(&content));
    if (image && asking->refuses_images)
        return err_new(ERR_INVALID, "%s is an image, which this model does not take; is it the right deployment?",
                       path);
    const char *type = image ?: asking->takes_text ? "text/plain" : "text/csv";
    TRY(err_wrap(is_json(asking, path, bytes) ? ask_with_json(asking, bytes, count, &answer)
                                              : post(asking, false, type, bytes, count, &answer),
                 "%s", path));
    asking->files++;
    print_answer(asking, answer, image ? path : NULL);
    return NULL;
}

/* Those that training would have read, and so no hidden ones. */
static struct err *ask_if_image(void *asking, const char *path, const char *name, const struct stat *status)
{
    const char *dot = strrchr(name, '.');
    if (!S_ISREG(status->st_mode) || !dot || *name == '.' || strstr(name, "/."))
        return NULL;
    for (const char *const *ending = WORDS(".png", ".jpg", ".jpeg"); *ending; ending++)
        if (strcasecmp(dot, *ending) == 0)
            return ask_about(asking, path);
    return NULL;
}

static struct err *ask_about_folder(struct asking *asking, const char *folder)
{
    const int64_t before = asking->files;
    TRY(walk_folder(&(struct walk){ asking->arena, .visit = ask_if_image, asking }, folder));
    if (asking->files == before)
        return err_new(ERR_INVALID, "the folder %s holds no PNG or JPEG images; name any other files one by one",
                       folder);
    return NULL;
}

static struct err *ask_with_prompt(struct asking *asking, const char *prompt)
{
    json_auto_t *answer = NULL;
    if (!asking->takes_text)
        return err_new(ERR_INVALID, "this model did not learn from text; name the files to predict after it");
    TRY(post(asking, false, "text/plain", prompt, strlen(prompt), &answer));
    print_answer(asking, answer, NULL);
    return NULL;
}

struct err *cli_predict(struct arena *arena, const char *const *arguments)
{
    if (arguments[1] && serving_flags.prompt)
        return err_new(ERR_INVALID, "give files or --prompt, and not both");
    AUTO(client) client = NULL;
    json_auto_t *model = NULL;
    TRY(client_open(&client));
    struct asking asking = { .arena = arena, .client = client, .name = http_escape(arena, arguments[0], "") };
    TRY(client_get(client, arena_printf(arena, "/v2/models/%s", asking.name), &model));
    const char *takes = json_member_text(json_object_get(model, "properties"), "takes");
    asking.takes_text = text_equal(takes, "text");
    asking.refuses_images = asking.takes_text || text_equal(takes, "rows");
    if (!arguments[1])
        return ask_with_prompt(&asking, serving_flags.prompt ?: "");
    for (const char *const *path = arguments + 1; *path; path++)
        TRY((path_is_folder(*path) ? ask_about_folder : ask_about)(&asking, *path));
    return NULL;
}
