#include "base/embedded.h"
#include "manifest/manifest.h"

extern const struct embedded manifest_files[];

const char *manifest_schema(void)
{
    return manifest_files[0].text;
}
