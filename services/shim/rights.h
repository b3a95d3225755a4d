/* A message with descriptors, on a Unix socket. Inline, since the shim links nothing of the runner's. */
#pragma once

#include <stdbool.h>
#include <string.h>
#include <sys/socket.h>

enum { RIGHTS_MAX = 4 };

union rights {
    struct cmsghdr header;
    char room[CMSG_SPACE(RIGHTS_MAX * sizeof(int))];
};

static inline bool rights_send(int socket, const void *bytes, size_t length, const int *fds, size_t count)
{
    union rights rights = { .room = { 0 } };
    rights.header.cmsg_len = CMSG_LEN(count * sizeof *fds);
    rights.header.cmsg_level = SOL_SOCKET;
    rights.header.cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(&rights.header), fds, count * sizeof *fds);
    struct msghdr message = { .msg_iov = &(struct iovec){ (void *)bytes, length }, .msg_iovlen = 1 };
    message.msg_control = &rights;
    message.msg_controllen = CMSG_SPACE(count * sizeof *fds);
    return sendmsg(socket, &message, MSG_NOSIGNAL) >= 0;
}

/* Gives the message's length; or 0 unless one came, with just `count` descriptors. */
static inline size_t rights_receive(int socket, void *bytes, size_t room, int *fds, size_t count)
{
    union rights rights = { .room = { 0 } };
    struct msghdr message = { .msg_iov = &(struct iovec){ bytes, room }, .msg_iovlen = 1 };
    message.msg_control = &rights;
    message.msg_controllen = sizeof rights;
    const ssize_t length = recvmsg(socket, &message, MSG_CMSG_CLOEXEC);
    if (length <= 0 || rights.header.cmsg_len != CMSG_LEN(count * sizeof *fds))
        return 0;
    memcpy(fds, CMSG_DATA(&rights.header), count * sizeof *fds);
    return length;
}
