/* Stands in for libcuda.so.1, as far as finding a GPU goes. The environment says how it answers. */
#include <stdlib.h>

enum { SYSTEM_DRIVER_MISMATCH = 803, INVALID_VALUE = 1 };

static int setting(const char *name, int usual)
{
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : usual;
}

int cuInit(unsigned flags)
{
    return flags ? INVALID_VALUE : setting("STAND_IN_CUDA_STATUS", 0);
}

int cuDriverGetVersion(int *version)
{
    *version = setting("STAND_IN_CUDA_VERSION", 13000);
    return 0;
}

int cuGetErrorString(int status, const char **text)
{
    *text = status == SYSTEM_DRIVER_MISMATCH ? "the kernel module is of another version" : NULL;
    return *text ? 0 : INVALID_VALUE;
}
