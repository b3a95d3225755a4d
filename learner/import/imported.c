#include <sys/stat.h>

#include "import/file.h"

static struct err *prepare(struct imported *file)
{
    TRY(proto_read(file->arena, file->path, &file->model));
    file->opset = proto_opset(file->model);
    file->module = module_read(file->arena, file->model);
    file_restore_names(file);
    TRY(file_connect(file));
    TRY(file_classify(file));
    file_note_losses(file);
    file_measure(file);
    return NULL;
}

struct err *imported_open(struct arena *arena, const char *path, const struct imported **out)
{
    struct imported *file = ARENA_NEW(arena, struct imported, 1);
    *file = (struct imported){ arena, .path = arena_strdup(arena, path) };
    TRY(err_wrap(prepare(file), "%s", path));
    *out = file;
    return NULL;
}

uint32_t imported_checksum(const struct imported *file)
{
    return file->checksum;
}

bool imported_is_at(const struct imported *file, const char *path)
{
    struct stat own, other;
    return stat(file->path, &own) == 0 && stat(path, &other) == 0 && own.st_dev == other.st_dev &&
           own.st_ino == other.st_ino;
}

int64_t imported_bytes(const struct imported *file)
{
    return file->bytes;
}

const char *imported_last_operator(const struct imported *file)
{
    return file->output->maker->node->op_type;
}
