#include "outside/secrets.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "outside/prepare.h"
#include "settings/settings.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { SECRET_BYTES_MAX = 16 << 10 };

/* The one line of the file, without what an editor puts around it. */
static struct err *read_line(struct arena *arena, const char *path, const char **line)
{
    AUTO_BUF file = { 0 };
    TRY(file_read(path, SECRET_BYTES_MAX, &file));
    const char *text = arena_copy(arena, buf_text(&file), file.length), *end = text + file.length;
    text += text_starts_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    size_t length = strcspn(text, "\r\n");
    if (length == 0 || text + length + strspn(text + length, "\r\n") != end)
        return err_new(ERR_INVALID, "%s must hold one line of UTF-8, with the value alone", path);
    *line = arena_copy(arena, text, length);
    return NULL;
}

static struct err *import(struct arena *arena, const char *name)
{
    const char *pointer = arena_printf(arena, "%s_FILE", name), *path = getenv(pointer), *value = "";
    if (text_empty(path))
        return NULL;
    if (!text_empty(getenv(name)))
        return err_new(ERR_INVALID, "both %s and %s are set; keep one of them", name, pointer);
    TRY(err_wrap(read_line(arena, path, &value), "%s", pointer));
    setenv(name, value, true);
    unsetenv(pointer); /* or a part that this one starts would find both */
    return NULL;
}

struct err *secrets_import(void)
{
    static const char *const names[] = {
        SETTINGS_DATABASE_URL,     "PGPASSWORD",        SETTINGS_STORE_ACCESS_KEY,
        SETTINGS_STORE_SECRET_KEY, SETTINGS_SECRET_KEY, PREPARE_ADMIN_PASSWORD,
    };
    AUTO(arena) scratch = arena_new();
    for (size_t i = 0; i < COUNT(names); i++)
        TRY(import(scratch, names[i]));
    return NULL;
}
