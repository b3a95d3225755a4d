#include "rig.h"

#include "base/buf.h"

json_t *parsed(const char *format, ...)
{
    static json_t *kept;
    AUTO_BUF written = { 0 };
    AUTO_BUF text = { 0 };
    va_list args;
    va_start(args, format);
    buf_vprintf(&written, format, args);
    va_end(args);
    for (const char *c = buf_text(&written); *c; c++)
        buf_puts(&text, *c == '\'' ? "\"" : *c == '`' ? "\\\"" : (char[]){ *c, '\0' });
    json_error_t problem;
    json_t *json = json_loads(buf_text(&text), JSON_DECODE_ANY, &problem);
    cr_assert(json, "%s: %s", problem.text, buf_text(&text));
    kept = kept ?: json_array();
    json_array_append_new(kept, json);
    return json;
}

struct err *read_site(struct arena *arena, const char *kubernetes, const char *others, struct site *site)
{
    struct settings *settings = ARENA_NEW(arena, struct settings, 1);
    const char *text = arena_printf(
        arena, "kubernetes: {runner_image: ours/server, learner_image: ours/learner, %s}\n%s", kubernetes, others);
    TRY(settings_read_file(arena, test_file(arena, "c.yml", text, strlen(text)), settings));
    *site = (struct site){ settings, settings->kubernetes, "ml", "prod", "http://api" };
    return NULL;
}

struct site given_site(struct arena *arena, const char *kubernetes)
{
    struct site site;
    CHECK_OK(read_site(arena, kubernetes, "", &site));
    return site;
}
