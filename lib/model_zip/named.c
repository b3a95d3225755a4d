/* Whether a command expects the folders that all of a zip's entries start with. A zip of m/train.py is usually run
 * as `python train.py`, but sometimes as `python m/train.py`, `cd m` or `python -m m.train`. */
#include "model_zip/entries.h"

#include <string.h>

#include "base/text.h"
#include "tree/tree.h"

#define BETWEEN_WORDS " \t\r\n;&|()<>=:,'\"`"

bool entry_exists(const struct model_zip *zip, const char *folder, const char *path)
{
    if (!text_starts_with(path, folder))
        return false;
    path += strlen(folder);
    for (size_t i = 0, length = strlen(path); i < zip->count; i++) {
        const char *entry = zip->entries[i].path;
        if (length > 0 && strncmp(entry, path, length) == 0 && (!entry[length] || entry[length] == '/'))
            return true;
    }
    return false;
}

const char *entry_path_in_word(const char *word)
{
    static const char *const roots[] = { "$MODEL_DIR/", "${MODEL_DIR}/", "/job/model-code/" };
    for (size_t i = 0; i < COUNT(roots); i++)
        word += text_starts_with(word, roots[i]) ? strlen(roots[i]) : 0;
    return word;
}

static bool names(const struct model_zip *zip, const char *folder, const char *before, const char *word)
{
    word = entry_path_in_word(word);
    AUTO(arena) scratch = arena_new();
    char *path = "";
    err_free(tree_clean_path(scratch, word, &path));
    if (text_equal(before, "-m")) {
        for (char *dot = path; (dot = strchr(dot, '.'));)
            *dot = '/';
        return entry_exists(zip, folder, arena_printf(scratch, "%s.py", path)) ||
               entry_exists(zip, folder, arena_printf(scratch, "%s/__main__.py", path));
    }
    bool enters = text_equal(before, "cd") || text_equal(before, "pushd") || text_equal(before, "-C");
    if (*word == '/')
        return false;
    return entry_exists(zip, folder, path) || (enters && text_starts_with(folder, arena_printf(scratch, "%s/", path)));
}

static bool is_named(const struct model_zip *zip, const char *folder, const char *command)
{
    AUTO_FREE char *words = memory_strdup(command);
    const char *before = "";
    for (char *rest, *word = strtok_r(words, BETWEEN_WORDS, &rest); word; word = strtok_r(NULL, BETWEEN_WORDS, &rest)) {
        if (names(zip, folder, before, word))
            return true;
        before = word;
    }
    return false;
}

const char *model_zip_folder_named(const struct model_zip *zip, const char *command)
{
    const char *folder = zip->dropped;
    while (*folder && !is_named(zip, folder, command))
        folder = strchr(folder, '/') + 1;
    return folder;
}
