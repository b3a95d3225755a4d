/* The manifest's `env` and `hyperparams`, which both become the command's variables. */
#include "manifest/reading.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

size_t variable_name_length(const char *text)
{
    return isdigit((unsigned char)*text) ? 0 : strspn(text, NAME_CHARACTERS);
}

bool variable_is_the_platforms(const char *name)
{
    static const char *const names[] = {
        "CHECKPOINT_DIR",
        "CUDA_VISIBLE_DEVICES",
        "DATA_DIR",
        "DOWNWARD_API_POD_NAME",
        "DOWNWARD_API_POD_NAMESPACE",
        "GPU_COUNT",
        "JOB_STATE_DIR",
        "LD_LIBRARY_PATH",
        "LEARNER_ID",
        "LEARNER_NAME_PREFIX",
        "LOG_DIR",
        "MODEL_DIR",
        "NUM_LEARNERS",
        "NVIDIA_VISIBLE_DEVICES",
        "PATH",
        "RESULT_BUCKET_DIR",
        "RESULT_DIR",
        "TRAINING_COMMAND",
        "TRAINING_ID",
    };
    for (size_t i = 0; i < COUNT(names); i++)
        if (text_equal(names[i], name))
            return true;
    return false;
}

const struct variable *variable_named(struct variables variables, const char *name)
{
    for (size_t i = 0; i < variables.count; i++)
        if (text_equal(variables.items[i].name, name))
            return &variables.items[i];
    return NULL;
}

struct err *variable_check_name(struct variables taken, const char *name)
{
    if (!*name || name[variable_name_length(name)])
        return err_new(ERR_INVALID, "not a variable's name; use letters, digits and '_', and start with no digit");
    if (variable_is_the_platforms(name))
        return err_new(ERR_INVALID, "the platform sets this variable itself; choose another name, or change it in "
                                    "the command");
    if (variable_named(taken, name))
        return err_new(ERR_INVALID, "`env` has a variable of this name too; keep one of them");
    return NULL;
}

enum value_type variable_type_of(const struct yml *node)
{
    const char *text = node->text, *digits = text + (*text == '-' || *text == '+');
    int64_t whole;
    double number;
    if (node->quoted || (digits[0] == '0' && isdigit((unsigned char)digits[1])))
        return VALUE_TEXT;
    if (strcasecmp(text, "true") == 0 || strcasecmp(text, "false") == 0)
        return VALUE_BOOLEAN;
    return (strpbrk(text, ".eE") ? text_to_double(text, &number) : text_to_int(text, &whole)) ? VALUE_NUMBER
                                                                                              : VALUE_TEXT;
}

/* These two give NULL for a value that is at fault. */
typedef const char *value_reader(const struct reading *reading, const struct yml *node);

static const char *read_env_value(const struct reading *reading, const struct yml *node)
{
    return node->kind == YML_NULL ? "" : reading_filled_text(reading, node, MANIFEST_VARIABLES_BYTES_MAX);
}

const char *reading_hyperparam(const struct reading *reading, const struct yml *node)
{
    if (node->kind != YML_SCALAR)
        findings_refuse(reading->findings, node,
                        "a variable holds one value; write a number, true or false, or a text such as \"128,64\"");
    return node->text;
}

/* Returns the bytes of its names and values. */
static size_t read_block(const struct reading *reading, const struct yml *block, value_reader *read_value,
                         struct variables taken, struct variables *out)
{
    if (block && block->kind == YML_LIST) { /* as Kubernetes and Compose have it */
        findings_refuse(reading->findings, block, "write each variable as `NAME: value`, with no '- ' before it");
        return 0;
    }
    size_t bytes = 0;
    for (const struct yml *const *item = reading_items(reading, block, MANIFEST_VARIABLES_MAX); *item; item++) {
        struct variable variable = { (*item)->key, read_value(reading, *item) };
        if (!findings_check(reading->findings, *item, variable_check_name(taken, variable.name)) || !variable.value)
            continue;
        bytes += strlen(variable.name) + strlen(variable.value);
        *ARENA_PUSH(reading->arena, out->items, out->count) = variable;
    }
    return bytes;
}

static bool check_bytes(const struct reading *reading, const struct yml *blamed, size_t bytes)
{
    if (bytes > MANIFEST_VARIABLES_BYTES_MAX)
        findings_refuse(reading->findings, blamed,
                        "env and hyperparams hold more than the limit of %s; put long texts in the model's files",
                        text_from_bytes(reading->arena, MANIFEST_VARIABLES_BYTES_MAX));
    return bytes <= MANIFEST_VARIABLES_BYTES_MAX;
}

void reading_variables(const struct reading *reading, const struct yml *root, struct manifest *manifest)
{
    const struct yml *env = yml_get(root, "env"), *hyperparams = yml_get(root, "hyperparams");
    size_t env_bytes = read_block(reading, env, read_env_value, (struct variables){ 0 }, &manifest->env);
    size_t hyperparams_bytes =
        read_block(reading, hyperparams, reading_hyperparam, manifest->env, &manifest->hyperparams);
    manifest->hyperparam_types = ARENA_NEW(reading->arena, enum value_type, manifest->hyperparams.count);
    for (size_t i = 0; i < manifest->hyperparams.count; i++)
        manifest->hyperparam_types[i] = variable_type_of(yml_get(hyperparams, manifest->hyperparams.items[i].name));
    size_t bytes = env_bytes + hyperparams_bytes;
    if (!check_bytes(reading, env_bytes > hyperparams_bytes ? env : hyperparams, bytes))
        return;
    for (enum role role = 0; role < ROLE_COUNT; role++) {
        struct role_block *block = &manifest->roles[role];
        const struct yml *own = block->number > 0 ? yml_get(yml_get(root, role_names[role]), "env") : NULL;
        check_bytes(reading, own,
                    bytes + read_block(reading, own, read_env_value, (struct variables){ 0 }, &block->env));
    }
}
