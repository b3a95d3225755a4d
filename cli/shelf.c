#include "cli/shelf.h"

#include <string.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/path.h"
#include "tree/tree.h"

const char *shelf_route(const struct shelf *shelf, const char *name)
{
    return arena_printf(shelf->arena, "%s/%s", shelf->route, http_escape(shelf->arena, name, "/"));
}

static struct err *list(const struct shelf *shelf, const char *prefix, json_t *files)
{
    const char *path = client_query(shelf->arena, shelf->route, "prefix", *prefix ? prefix : NULL), *after = NULL;
    do {
        json_auto_t *page = NULL;
        TRY(client_get(shelf->client, client_query(shelf->arena, path, "after", after), &page));
        if (json_member_text(page, "warning"))
            output_warning("%s", json_member_text(page, "warning"));
        json_array_extend(files, json_object_get(page, shelf->list_key));
        after = json_member_copy(shelf->arena, page, "next");
    } while (!text_empty(after));
    return NULL;
}

static const char *name_of(const json_t *file)
{
    const char *name = json_member_text(file, "name"), *key = json_member_text(file, "key");
    return name ? name : key ? key : "";
}

static struct row file_row(struct arena *arena, const json_t *file)
{
    return (struct row){ { output_date(arena, file, "modified"), output_member(arena, file, "bytes"),
                           text_printable(arena, name_of(file)) } };
}

struct err *shelf_print(const struct shelf *shelf, const char *prefix)
{
    json_auto_t *files = json_array();
    json_auto_t *result = json_pack("{sO}", shelf->list_key, files);
    TRY(list(shelf, prefix, files));
    if (given.json)
        output_json(result);
    else
        output_table((struct row){ { "Modified", "Bytes", "Name" } }, files, file_row);
    return NULL;
}

struct err *shelf_find(const struct shelf *shelf, const char *name, json_t *files, const char **folder)
{
    json_auto_t *listed = json_array();
    json_auto_t *within = json_array();
    TRY(list(shelf, name, listed));
    *folder = !*name || text_ends_with(name, "/") ? name : arena_printf(shelf->arena, "%s/", name);
    size_t index;
    json_t *file;
    json_array_foreach (listed, index, file) {
        if (text_ends_with(name_of(file), "/")) /* how some tools mark a folder */
            continue;
        if (text_equal(name_of(file), name)) {
            *folder = NULL;
            json_array_append(files, file);
            return NULL;
        }
        if (text_starts_with(name_of(file), *folder))
            json_array_append(within, file);
    }
    json_array_extend(files, within);
    if (json_array_size(within) > 0)
        return NULL;
    return *name ? err_new(ERR_INVALID, "there is no file or folder '%s'", name) : err_new(ERR_INVALID, "it is empty");
}

static struct transfer download_of(const struct shelf *shelf, const json_t *file, const char *path)
{
    return (struct transfer){ .route = shelf_route(shelf, name_of(file)),
                              .name = arena_strdup(shelf->arena, name_of(file)),
                              .path = path,
                              .bytes = json_member_int(file, "bytes") };
}

void shelf_fetch_as(const struct shelf *shelf, const json_t *file, const char *path, struct batch *batch)
{
    batch_add(batch, download_of(shelf, file, path));
}

void shelf_fetch_into(const struct shelf *shelf, const json_t *files, size_t skip, struct batch *batch)
{
    json_auto_t *taken = json_object(); /* the name that each place has gone to */
    size_t index;
    json_t *file;
    json_array_foreach (files, index, file) {
        char *inside = "";
        struct err *err = tree_clean_path(shelf->arena, name_of(file) + skip, &inside);
        const char *rival = err ? NULL : json_member_text(taken, inside);
        if (text_equal(rival, name_of(file)))
            continue;
        if (rival)
            err = err_new(ERR_INVALID, "it would take the place of '%s'", rival);
        else if (!err && !*inside)
            err = err_new(ERR_INVALID, "no file can have that name");
        else if (!err)
            json_object_set_new(taken, inside, json_string(name_of(file)));
        struct transfer transfer = download_of(shelf, file, path_join(shelf->arena, batch->folder, inside));
        transfer.inside = inside;
        transfer.err = err;
        batch_add(batch, transfer);
    }
}
