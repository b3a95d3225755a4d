#include "launcher/network.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <ifaddrs.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "base/thread.h"
#include "launcher/namespaces.h"
#include "process/process.h"

#define ROUTER NETWORK_PREFIX "1.1"
#define LINK_LOCAL "169.254.0.0/16"
#define MTU "65520" /* each packet costs slirp4netns a system call */

enum { STEP_SECONDS = 30 };

static const char *const barred[] = {
    "0.0.0.0/8",       "127.0.0.0/8",   LINK_LOCAL,    "224.0.0.0/3", (NETWORK_PREFIX "0.0/16"),
    "100.100.100.200", "168.63.129.16", "192.0.0.192", /* the metadata services of Alibaba, Azure and Oracle */
};

struct network {
    struct arena *arena;
    int router, learner; /* namespaces */
    int news;            /* of this machine's addresses */
    int line;            /* on which slirp4netns says that it is ready */
    struct process slirp;
};

const char *network_address(struct arena *arena, int number)
{
    return arena_printf(arena, NETWORK_PREFIX "1.%d", number + 1);
}

static const char *path_of(const struct network *network, int namespace)
{
    return arena_printf(network->arena, "/proc/%d/fd/%d", getpid(), namespace);
}

const char *network_namespace(const struct network *network)
{
    return path_of(network, network->learner);
}

static struct err *enter_new_namespace(int *namespace)
{
    if (unshare(CLONE_NEWNET) != 0 || (*namespace = open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC)) < 0)
        return err_errno("cannot make a network namespace");
    return NULL;
}

/* A thread's work, since an ordinary user could not go back to the machine's own namespace. */
static void *make_namespaces(void *context)
{
    struct network *network = context;
    TRY(enter_new_namespace(&network->learner));
    TRY(enter_new_namespace(&network->router));
    TRY(namespaces_tell_kernel("/proc/sys/net/ipv4/ip_forward", "1"));
    return namespaces_tell_kernel("/proc/sys/net/ipv4/conf/all/proxy_arp", "1"); /* slirp4netns knows no routes */
}

static int join(void *namespace)
{
    return setns(*(int *)namespace, CLONE_NEWNET);
}

static struct err *configure(int namespace, const struct buf *commands)
{
    AUTO_FD input = memfd_create("commands", MFD_CLOEXEC);
    if (input < 0 || pwrite(input, commands->data, commands->length, 0) != (ssize_t)commands->length)
        return err_errno("cannot start ip");
    const char *const argv[] = { "ip", "-batch", "-", NULL };
    return process_run((struct process_spec){ .argv = argv, .input = input, .prepare = join, .context = &namespace },
                       STEP_SECONDS);
}

static in_addr_t bits_of(const struct sockaddr *address)
{
    return ((const struct sockaddr_in *)address)->sin_addr.s_addr;
}

static struct err *bar_this_machine(struct buf *commands)
{
    struct ifaddrs *all;
    if (getifaddrs(&all) != 0)
        return err_errno("cannot list this machine's addresses");
    for (const struct ifaddrs *own = all; own; own = own->ifa_next) {
        if (!own->ifa_addr || own->ifa_addr->sa_family != AF_INET)
            continue;
        /* On the loopback device, an address's whole network is the machine's. */
        in_addr_t mask = own->ifa_flags & IFF_LOOPBACK ? bits_of(own->ifa_netmask) : INADDR_NONE;
        const char *range = inet_ntoa((struct in_addr){ bits_of(own->ifa_addr) & mask });
        if (!text_starts_with(range, NETWORK_PREFIX))
            buf_printf(commands, "route replace prohibit %s/%d\n", range, __builtin_popcount(mask));
    }
    freeifaddrs(all);
    return NULL;
}

static struct err *configure_router(const struct network *network)
{
    AUTO_BUF commands = { 0 };
    buf_printf(&commands,
               "link add name learner mtu " MTU " type veth peer name eth0 mtu " MTU " netns %s\n"
               "address add " ROUTER "/24 dev learner\n"
               "link set dev learner addrgenmode none up\n"
               "tuntap add tap0 mode tap\n"
               "address add " NETWORK_PREFIX "0.100/32 dev tap0\n"
               "ntable change name arp_cache dev tap0 proxy_delay 0\n"
               "link set dev tap0 mtu " MTU " addrgenmode none up\n"
               "route add default via " NETWORK_PREFIX "0.2 dev tap0 onlink\n"
               "route add " NETWORK_DNS " dev tap0\n",
               network_namespace(network));
    for (size_t i = 0; i < COUNT(barred); i++)
        buf_printf(&commands, "route add prohibit %s\n", barred[i]);
    TRY(bar_this_machine(&commands));
    return configure(network->router, &commands);
}

/* Libraries look for a metadata service as they start, and the router's refusal would take them a second. */
static struct err *configure_learner(const struct network *network, const char *address)
{
    AUTO_BUF commands = { 0 };
    buf_printf(&commands,
               "link set dev lo up\n"
               "address add %s/24 dev eth0\n"
               "link set dev eth0 addrgenmode none up\n"
               "route add default via " ROUTER "\n"
               "route add prohibit " LINK_LOCAL "\n",
               address);
    return configure(network->learner, &commands);
}

static struct err *start_slirp(struct network *network, int complaints)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return err_errno("cannot start slirp4netns");
    network->line = ends[0];
    AUTO_FD theirs = ends[1];
    const char *const argv[] = { "slirp4netns",
                                 "--disable-host-loopback",
                                 "--enable-sandbox",
                                 "--enable-seccomp",
                                 ("--mtu=" MTU),
                                 ("--cidr=" NETWORK_PREFIX "0.0/24"),
                                 "--ready-fd=0",
                                 "--netns-type=path",
                                 path_of(network, network->router),
                                 "tap0",
                                 NULL };
    return process_start(
        &(struct process_spec){ .argv = argv, .input = theirs, .errors = complaints, .orphan_signal = SIGKILL },
        &network->slirp);
}

static struct err *await_slirp(const struct network *network, int complaints)
{
    char said[500] = "";
    if (poll(&(struct pollfd){ .fd = network->line, .events = POLLIN }, 1, 1000 * STEP_SECONDS) > 0 &&
        read(network->line, said, 1) == 1)
        return NULL;
    bool spoke = pread(complaints, said, sizeof said - 1, 0) > 0;
    return err_new(ERR_INTERNAL, "slirp4netns did not start: %s",
                   spoke ? text_trim(network->arena, said) : "no answer");
}

static struct err *subscribe(int *news)
{
    struct sockaddr_nl groups = { .nl_family = AF_NETLINK, .nl_groups = RTMGRP_IPV4_IFADDR };
    *news = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_ROUTE);
    if (*news < 0 || bind(*news, (struct sockaddr *)&groups, sizeof groups) != 0)
        return err_errno("cannot watch this machine's addresses");
    return NULL;
}

struct err *network_open(const char *address, struct network **out)
{
    AUTO(network) network = memory_new(sizeof *network);
    *network = (struct network){ arena_new(), .router = -1, .learner = -1, .news = -1, .line = -1, .slirp.fd = -1 };
    AUTO_FD complaints = memfd_create("complaints", MFD_CLOEXEC);
    if (complaints < 0)
        return err_errno("cannot start slirp4netns");
    void *failure = NULL;
    pthread_join(thread_start(make_namespaces, network), &failure);
    TRY(failure);
    TRY(subscribe(&network->news));
    TRY(configure_router(network));
    TRY(start_slirp(network, complaints));
    TRY(configure_learner(network, address));
    TRY(await_slirp(network, complaints));
    *out = TAKE(network);
    return NULL;
}

void network_free(struct network *network)
{
    if (network->slirp.fd >= 0) {
        process_signal(&network->slirp, SIGKILL);
        process_wait(&network->slirp, STEP_SECONDS);
        process_release(&network->slirp);
    }
    fd_cleanup(&network->line);
    fd_cleanup(&network->news);
    fd_cleanup(&network->learner);
    fd_cleanup(&network->router);
    arena_free(network->arena);
    free(network);
}

static struct err *bar_again(const struct network *network)
{
    char ignored;
    while (recv(network->news, &ignored, 1, 0) > 0)
        ;
    AUTO_BUF commands = { 0 };
    TRY(bar_this_machine(&commands));
    return configure(network->router, &commands);
}

void network_guard(struct network *network, int end)
{
    struct pollfd sources[] = { { .fd = end, .events = POLLIN }, { .fd = network->news, .events = POLLIN } };
    while (!sources[0].revents)
        if (poll(sources, COUNT(sources), -1) > 0 && sources[1].revents && log_err(bar_again(network)))
            process_signal(&network->slirp, SIGKILL); /* no way out is better than an open one */
}
