/* A POSIX lock outlasts exec, is not passed on to children, and names its holder. */
#include "process/process.h"

#include <fcntl.h>

int process_take_lock(void *path)
{
    int fd = open(path, O_RDWR | O_CREAT, 0600);
    return fd < 0 ? -1 : fcntl(fd, F_SETLK, &(struct flock){ .l_type = F_WRLCK });
}

static pid_t lock_holder(int fd)
{
    struct flock lock = { .l_type = F_WRLCK };
    return fd >= 0 && fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK ? lock.l_pid : 0;
}

struct err *process_find_by_lock(const char *path, struct process *out)
{
    AUTO_FD lock = open(path, O_RDONLY | O_CLOEXEC);
    pid_t pid = lock_holder(lock);
    if (pid > 0) {
        TRY(process_adopt(pid, out));
        if (lock_holder(lock) == pid) /* so the id had not yet passed to another */
            return NULL;
        process_release(out);
    }
    return err_new(ERR_NOT_FOUND, "nobody holds %s", path);
}
