/* The system calls that a learner may make. Any other fails with ENOSYS, as on a kernel that lacks it, and so a
 * library falls back to an older way where there is one. Left out on purpose: mounts, namespaces, keyrings, BPF,
 * perf, io_uring, userfaultfd, ptrace, modules, and setting the clock. runc skips a name that its architecture lacks.
 */
#include "local_executor/bundle.h"

#include <errno.h>
#include <sched.h>
#include <sys/socket.h>

#include "json/json.h"

static const char allowed[] =
    /* descriptors */
    "close close_range dup dup2 dup3 fcntl flock ioctl lseek pipe pipe2 read readv pread64 preadv preadv2 write writev "
    "pwrite64 pwritev pwritev2 sendfile splice tee copy_file_range readahead fadvise64 fallocate ftruncate fsync "
    "fdatasync sync syncfs sync_file_range io_setup io_destroy io_submit io_cancel io_getevents "
    /* files */
    "open openat openat2 creat access faccessat faccessat2 stat lstat fstat newfstatat statx statfs fstatfs getdents "
    "getdents64 getcwd chdir fchdir mkdir mkdirat rmdir mknod mknodat link linkat symlink symlinkat readlink "
    "readlinkat unlink unlinkat rename renameat renameat2 truncate umask chmod fchmod fchmodat chown fchown lchown "
    "fchownat utime utimes utimensat futimesat getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr setxattr "
    "lsetxattr fsetxattr removexattr lremovexattr fremovexattr "
    /* waiting */
    "poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait epoll_pwait2 eventfd "
    "eventfd2 signalfd signalfd4 inotify_init inotify_init1 inotify_add_watch inotify_rm_watch futex futex_waitv "
    /* memory */
    "brk mmap munmap mremap mprotect madvise mincore msync mlock mlock2 mlockall munlock munlockall membarrier "
    "memfd_create mbind get_mempolicy set_mempolicy "
    /* processes */
    "fork vfork execve execveat exit exit_group wait4 waitid pidfd_open pidfd_send_signal getpid getppid gettid "
    "getpgid getpgrp setpgid getsid setsid prctl arch_prctl rseq set_tid_address set_robust_list get_robust_list "
    "getrlimit setrlimit prlimit64 getrusage times getpriority setpriority ioprio_get ioprio_set getcpu sched_yield "
    "sched_getaffinity sched_setaffinity sched_getattr sched_setattr sched_getparam sched_setparam sched_getscheduler "
    "sched_setscheduler sched_get_priority_max sched_get_priority_min sched_rr_get_interval seccomp "
    /* who it is; with no capability, it can become nobody else */
    "getuid geteuid getresuid getgid getegid getresgid getgroups setuid setreuid setresuid setgid setregid setresgid "
    "setgroups setfsuid setfsgid capget capset "
    /* signals */
    "kill tkill tgkill pause sigaltstack restart_syscall rt_sigaction rt_sigpending rt_sigprocmask rt_sigqueueinfo "
    "rt_sigreturn rt_sigsuspend rt_sigtimedwait rt_tgsigqueueinfo "
    /* time, and the machine */
    "time gettimeofday clock_getres clock_gettime clock_nanosleep nanosleep alarm getitimer setitimer timer_create "
    "timer_delete timer_getoverrun timer_gettime timer_settime timerfd_create timerfd_gettime timerfd_settime "
    "uname sysinfo getrandom "
    /* System V IPC, in its own namespace */
    "shmget shmat shmdt shmctl semget semop semtimedop semctl msgget msgsnd msgrcv msgctl "
    /* sockets, but see below for `socket` */
    "socketpair bind listen accept accept4 connect shutdown getsockname getpeername getsockopt setsockopt sendto "
    "sendmsg sendmmsg recvfrom recvmsg recvmmsg";

/* Allows the call when its first argument, under `mask`, is `value`. */
static json_t *allow_if(const char *name, json_int_t mask, json_int_t value)
{
    return json_pack("{s[s] ss s[{si ss sI sI}]}", "names", name, "action", "SCMP_ACT_ALLOW", "args", "index", 0, "op",
                     "SCMP_CMP_MASKED_EQ", "value", mask, "valueTwo", value);
}

json_t *bundle_seccomp(void)
{
    /* Other families, such as vsock, are not held in by a network namespace. */
    static const int families[] = { AF_UNIX, AF_INET, AF_INET6, AF_NETLINK };
    static const int new_namespaces =
        CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC | CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNET;
    json_t *names = json_words(allowed);
    json_t *rules =
        json_pack("[{so ss} o]", "names", names, "action", "SCMP_ACT_ALLOW", allow_if("clone", new_namespaces, 0));
    for (size_t i = 0; i < COUNT(families); i++)
        json_array_append_new(rules, allow_if("socket", UINT32_MAX, families[i]));
    return json_pack("{ss si so}", "defaultAction", "SCMP_ACT_ERRNO", "defaultErrnoRet", ENOSYS, "syscalls", rules);
}
