#include "base/base.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int fd_take(int *fd)
{
    int taken = *fd;
    *fd = -1;
    return taken;
}

void fd_cleanup(int *fd)
{
    int saved = errno;
    if (*fd >= 0)
        close(fd_take(fd));
    errno = saved;
}

void memory_cleanup(void *pointer_to_pointer)
{
    free(*(void **)pointer_to_pointer);
}

void *memory_check(void *memory)
{
    if (!memory) {
        fputs("out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *memory_new(size_t bytes)
{
    return memory_check(calloc(1, bytes ? bytes : 1));
}

void *memory_resize(void *memory, size_t bytes)
{
    return memory_check(realloc(memory, bytes ? bytes : 1));
}

char *memory_strdup(const char *text)
{
    return memory_check(strdup(text));
}
