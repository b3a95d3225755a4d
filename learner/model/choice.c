#include "model/choice.h"

#include <string.h>

#include "base/text.h"

/* `word` is the text of `node`, or else its key. */
static struct err *find_form(const struct yml *node, const char *word, const struct form *const *forms,
                             const struct form **form)
{
    AUTO(arena) scratch = arena_new();
    size_t count = 0;
    for (; forms[count]; count++) {
        *form = forms[count];
        if (strcasecmp(word, forms[count]->name) == 0)
            return NULL;
    }
    const char **names = ARENA_NEW(scratch, const char *, count + 1);
    for (size_t i = 0; i < count; i++) {
        names[i] = forms[i]->name;
        size_t length = strlen(names[i]);
        if (strncasecmp(word, names[i], length) == 0 && strchr(": =(", word[length]))
            return yml_refuse(node, "'%.40s' will not do; write, for example, `%s`", word, forms[i]->example);
    }
    const char *nearest = text_nearest(word, names);
    if (nearest)
        return yml_refuse(node, "'%.40s' is not known; did you mean '%s'?", word, nearest);
    return yml_refuse(node, "'%.40s' is not known; use one of %s", word, text_join(scratch, names));
}

static struct err *read_setting(const struct yml *node, const struct setting *setting, double *value)
{
    if (setting->choices) {
        int index = 0;
        TRY(yml_choice(node, setting->choices, &index));
        *value = index;
    } else if (setting->flag) {
        bool on = false;
        TRY(yml_bool(node, &on));
        *value = on;
    } else if (setting->or_classes && node->kind == YML_SCALAR && strcasecmp(node->text, "classes") == 0) {
        *value = SETTING_CLASSES;
    } else if (setting->whole) {
        int64_t whole = 0;
        TRY(yml_int(node, (int64_t)setting->min, (int64_t)setting->max, &whole));
        *value = (double)whole;
    } else if (!setting->names) {
        TRY(yml_number(node, setting->min, setting->max, value));
    }
    return NULL;
}

struct err *choice_read_name(const struct yml *node, const char **name)
{
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.";
    TRY(yml_text(node, name));
    if (node && (!**name || strlen(*name) > MODEL_NAME_MAX || (*name)[strspn(*name, allowed)]))
        return yml_refuse(node, "'%.40s' will not do; use 1 to %d letters, digits, '_' and '.'", *name, MODEL_NAME_MAX);
    return NULL;
}

static struct err *check_keys(const struct yml *map, const struct form *form, bool layer)
{
    const char *keys[SETTINGS_MAX + 3] = { 0 };
    size_t count = 0;
    for (; form->settings[count].name; count++)
        keys[count] = form->settings[count].name;
    keys[count] = layer ? "name" : NULL;
    keys[count + 1] = layer ? "input" : NULL;
    TRY(yml_check_keys(map, keys));
    return yml_refuse_blanks(map);
}

const struct yml *choice_setting(const struct yml *given, const struct form *form, int index)
{
    return index > 0 || (given && given->kind == YML_MAP) ? yml_get(given, form->settings[index].name) : given;
}

struct err *choice_read_settings(const struct yml *given, bool layer, struct choice *choice)
{
    const struct form *form = choice->form;
    bool is_map = given && given->kind == YML_MAP;
    if (given && !form->settings[0].name && !(is_map && layer))
        return yml_refuse(given, "%s takes no setting; write just `%s`", form->name, form->name);
    if (given && given->kind == YML_LIST && !form->settings[0].names)
        return yml_refuse(given, "a list will not do; write, for example, `%s`", form->example);
    if (is_map)
        TRY(check_keys(given, form, layer));
    for (int i = 0; form->settings[i].name; i++) {
        const struct setting *setting = &form->settings[i];
        const struct yml *node = choice_setting(given, form, i);
        if (node)
            TRY(read_setting(node, setting, &choice->settings[i]));
        else if (setting->required)
            return yml_refuse(choice->source, "'%s' is missing; write, for example, `%s`", setting->name,
                              form->example);
    }
    return choice_read_name(yml_get(given, "name"), &choice->written_name);
}

struct choice choice_default(const struct form *form, const struct yml *source)
{
    struct choice choice = { .form = form, .source = source };
    for (int i = 0; form->settings[i].name; i++)
        choice.settings[i] = form->settings[i].fallback;
    return choice;
}

struct err *choice_read_form(const struct yml *node, const struct form *const *forms, bool layer, struct choice *choice,
                             const struct yml **given)
{
    bool bare = node->kind == YML_SCALAR;
    if (!bare && (node->kind != YML_MAP || node->count == 0))
        return yml_refuse(node, "expected a name and its settings; write, for example, `%s`", forms[0]->example);
    const struct yml *head = bare ? node : node->items[0];
    const struct form *form = forms[0];
    TRY(find_form(head, bare ? head->text : head->key, forms, &form));
    if (!bare && node->count > 1)
        return yml_refuse(node->items[1], "stands beside '%s'; indent a setting further, so that it is inside it%s",
                          head->key, layer ? ", and start another layer with '- '" : "");
    *choice = choice_default(form, head);
    *given = bare || head->kind == YML_NULL ? NULL : head;
    return NULL;
}

struct err *choice_read(const struct yml *node, const struct form *const *forms, bool layer, struct choice *choice)
{
    const struct yml *given = NULL;
    TRY(choice_read_form(node, forms, layer, choice, &given));
    return choice_read_settings(given, layer, choice);
}
