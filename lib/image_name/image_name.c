#include "image_name/image_name.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define LABEL "[a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?"
#define REGISTRY "(localhost|" LABEL "(\\." LABEL ")+|" LABEL "(\\." LABEL ")*:[0-9]+)"
#define PART "[a-z0-9]+(([._]|__|-+)[a-z0-9]+)*"
#define TAG "[a-zA-Z0-9_][a-zA-Z0-9_.-]{0,127}"

static bool matches(const char *pattern, const char *text)
{
    regex_t compiled;
    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB) != 0)
        abort();
    bool found = strlen(text) <= IMAGE_NAME_MAX && regexec(&compiled, text, 0, NULL, 0) == 0;
    regfree(&compiled);
    return found;
}

bool image_name_is_valid(const char *name)
{
    return matches("^(" REGISTRY "/)?" PART "(/" PART ")*(:" TAG ")?(@sha256:[0-9a-f]{64})?$", name);
}

bool image_tag_is_valid(const char *tag)
{
    return matches("^" TAG "$", tag);
}

const char *image_name_in_full(struct arena *arena, const char *name)
{
    if (matches("^" REGISTRY "/", name))
        return name;
    return arena_printf(arena, "docker.io/%s%s", strchr(name, '/') ? "" : "library/", name);
}
