#include "trained/bare.h"

#include <dirent.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "arrays/arrays.h"
#include "import/imported.h"

enum { BATCH_SIZE = 32 };

_Static_assert((int)IMPORTED_INPUTS_MAX <= (int)SCHEMA_INPUTS_MAX, "each of a file's inputs is a field");

static bool is_onnx(const char *name)
{
    const char *suffix = strrchr(name, '.');
    return suffix && strcasecmp(suffix, ".onnx") == 0;
}

static bool holds(struct arena *arena, const char *folder, const char *name)
{
    return access(arena_printf(arena, "%s/%s", folder, name), F_OK) == 0;
}

struct err *bare_find(struct arena *arena, const char *path, const char **file)
{
    DIR *folder = opendir(path);
    *file = !folder && is_onnx(path) ? path : NULL;
    if (!folder)
        return NULL;
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] != '.' && is_onnx(entry->d_name) && count++ == 0)
            *file = arena_printf(arena, "%s/%s", path, entry->d_name);
    closedir(folder);
    if (holds(arena, path, TRAINED_CONFIG))
        *file = NULL;
    else if (holds(arena, path, TRAINED_ONNX))
        *file = arena_printf(arena, "%s/" TRAINED_ONNX, path);
    else if (count > 1)
        return err_new(ERR_INVALID, "%s holds %d ONNX files; name one of them", path, count);
    return NULL;
}

struct err *bare_open(struct arena *arena, const char *file, struct trained *trained)
{
    struct imported_ports ports;
    *trained = trained_locate(arena, file);
    TRY(imported_open(arena, file, &trained->bare));
    TRY(imported_ports(trained->bare, &ports));
    AUTO(schema) schema = schema_new(format_npy.name);
    for (const struct imported_port *port = ports.inputs; port < ports.inputs + ports.n_inputs; port++) {
        if (port->shape.rank == 0)
            return err_new(ERR_INVALID, "%s: the input '%s' has no axis but the batch's; export it with a second, of 1",
                           file, port->name);
        schema_add_input(schema, (struct field){ port->name, port->ids ? FIELD_IDS : FIELD_NUMBERS, port->shape,
                                                 MIN(port->ids, SCHEMA_IDS_MAX) });
    }
    schema_set_label(schema, FIELD_NUMBERS, ports.output.shape, 0);
    trained->schema = schema_print(arena, schema);
    trained->model = (struct model){ .data = { &format_npy, .wanted = LABELS_TARGETS }, .batch_size = BATCH_SIZE };
    return NULL;
}
