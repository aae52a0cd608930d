#include "lib/support.h"
#include <sys/socket.h>
#include <time.h>

long long now_ms(void) {
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

char *read_text(int folder, const char *path) {
    static char text[64 * 1024];
    int fd = openat(folder, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    size_t size = 0;
    ssize_t more;
    while ((more = read(fd, text + size, sizeof text - 1 - size)) > 0)
        size += more;
    text[size] = '\0';
    close(fd);
    return more < 0 ? NULL : text;
}

uint64_t hash(uint64_t start, const char *text) {
    const uint64_t fnv_prime = 0x100000001b3;
    for (; *text; text++)
        start = (start ^ (unsigned char)*text) * fnv_prime;
    return start;
}

int open_pidfd(pid_t pid) {
    return (int)syscall(SYS_pidfd_open, pid, 0);
}

/* One byte, and room for one descriptor. */
struct parcel {
    char byte;
    struct iovec text;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static struct msghdr wrap(struct parcel *parcel) {
    *parcel = (struct parcel){.text = {&parcel->byte, 1}};
    return (struct msghdr){.msg_iov = &parcel->text,
        .msg_iovlen = 1,
        .msg_control = parcel->control,
        .msg_controllen = sizeof parcel->control};
}

bool send_descriptor(int socket, int fd) {
    struct parcel parcel;
    struct msghdr message = wrap(&parcel);
    struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    *header = (struct cmsghdr){CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(header), &fd, sizeof fd);
    if (fd < 0)
        message.msg_controllen = 0;
    return sendmsg(socket, &message, MSG_NOSIGNAL) == 1;
}

int receive_descriptor(int socket) {
    struct parcel parcel;
    struct msghdr message = wrap(&parcel);
    int fd = -1;
    const struct cmsghdr *header =
        recvmsg(socket, &message, 0) == 1 ? CMSG_FIRSTHDR(&message) : NULL;
    if (header && header->cmsg_type == SCM_RIGHTS && header->cmsg_len == CMSG_LEN(sizeof fd))
        memcpy(&fd, CMSG_DATA(header), sizeof fd);
    return fd;
}
