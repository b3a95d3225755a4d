#include "settings/outside.h"

#include <fnmatch.h>

#include "settings/reading.h"

static struct err *read_file_name(const struct yml *map, const char *key, const char *example, const char **path)
{
    const struct yml *node;
    TRY(yml_require(map, key, example, &node));
    return read_path(node, path);
}

/* Each becomes a line of a file, and a word of a header. */
static struct err *read_word(const struct yml *node, const char **word)
{
    TRY(yml_text(node, word));
    if (node && fnmatch("+([[:graph:]])", *word, FNM_EXTMATCH) != 0)
        return yml_refuse(node, "that will not do; give one word of ASCII, with no space");
    return NULL;
}

static struct err *read_store(const struct yml *map, struct outside_settings *outside)
{
    const struct yml *url, *access_key;
    TRY(yml_check_keys(map, WORDS("url", "region", "access_key", "secret_key_file", "authority")));
    TRY(yml_require(map, "url", "https://s3.example.com", &url));
    TRY(yml_require(map, "access_key", "ffdl", &access_key));
    TRY(read_word(url, &outside->store_url));
    TRY(read_word(access_key, &outside->access_key));
    TRY(read_word(yml_given(map, "region"), &outside->region));
    TRY(read_path(yml_given(map, "authority"), &outside->authority_file));
    return read_file_name(map, "secret_key_file", "/etc/ffdl/store-key", &outside->secret_key_file);
}

struct err *read_outside(const struct yml *map, struct outside_settings *outside)
{
    const struct yml *database = yml_get(map, "database"), *store = yml_get(map, "store");
    *outside = (struct outside_settings){ 0 };
    TRY(yml_check_keys(map, WORDS("database", "store")));
    TRY(yml_check_keys(database, WORDS("url_file")));
    if (database)
        TRY(read_file_name(database, "url_file", "/etc/ffdl/database-url", &outside->database_url_file));
    return store ? read_store(store, outside) : NULL;
}
