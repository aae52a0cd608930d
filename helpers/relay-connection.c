#include "relay.h"
#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <unistd.h>

enum { MAX_ATTEMPTS = 8, HEAD_START_MS = 250, CONNECT_MS = 30000, BUFFER_BYTES = 64 * 1024 };

int turn_on(int fd, int level, int option) {
    return setsockopt(fd, level, option, &(int){1}, sizeof(int));
}

/* Takes the next address off the list, of the other family than the last if there is one. */
static int start_attempt(struct addrinfo *addresses, int *last_family) {
    struct addrinfo *next = NULL;
    for (struct addrinfo *one = addresses; one; one = one->ai_next)
        if (one->ai_socktype &&
            (!next || (next->ai_family == *last_family && one->ai_family != *last_family)))
            next = one;
    if (!next)
        return -1;
    next->ai_socktype = 0; /* marks it as tried */
    *last_family = next->ai_family;
    int fd = socket(next->ai_family, SOCK_STREAM | SOCK_NONBLOCK, 0);
    if (connect(fd, next->ai_addr, next->ai_addrlen) == 0 || errno == EINPROGRESS)
        return fd;
    close(fd);
    return start_attempt(addresses, last_family);
}

/* Each address gets a head start on the next, so a family that drops packets costs only that. */
int dial(const char *name, const char *port) {
    struct addrinfo *addresses;
    struct pollfd attempts[MAX_ATTEMPTS];
    int made = 0, pending = 0, last_family = 0, winner = -1;
    if (getaddrinfo(name, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses) != 0)
        return -1;
    while (winner < 0) {
        int fd = made < MAX_ATTEMPTS ? start_attempt(addresses, &last_family) : -1;
        if (fd >= 0) {
            attempts[made++] = (struct pollfd){fd, POLLOUT, 0};
            pending++;
        }
        if (pending == 0 ||
            (poll(attempts, made, fd >= 0 ? HEAD_START_MS : CONNECT_MS) <= 0 && fd < 0))
            break;
        for (int i = 0; i < made && winner < 0; i++) {
            if (!attempts[i].revents)
                continue;
            if (attempts[i].revents == POLLOUT)
                winner = attempts[i].fd;
            else
                close(attempts[i].fd);
            attempts[i].fd = -1;
            pending--;
        }
    }
    while (made > 0)
        close(attempts[--made].fd);
    freeaddrinfo(addresses);
    return winner;
}

struct flow {
    int from, to;
    size_t start, end;
    bool ended;
    char bytes[BUFFER_BYTES];
};

/* Reads only when it has nothing left to write, so a slow reader slows the sender. */
static bool advance(struct flow *flow) {
    if (flow->start == flow->end && !flow->ended) {
        ssize_t size = read(flow->from, flow->bytes, sizeof flow->bytes);
        if (size < 0)
            return errno == EAGAIN;
        flow->start = 0;
        flow->end = size;
        flow->ended = size == 0;
        if (flow->ended)
            shutdown(flow->to, SHUT_WR);
    }
    if (flow->start == flow->end)
        return true;
    ssize_t size = send(flow->to, flow->bytes + flow->start, flow->end - flow->start, MSG_NOSIGNAL);
    flow->start += size > 0 ? size : 0;
    return size >= 0 || errno == EAGAIN;
}

bool pump(int client, int server) {
    struct flow flows[2];
    for (int i = 0; i < 2; i++) {
        flows[i].from = flows[1 - i].to = i ? server : client;
        flows[i].start = flows[i].end = flows[i].ended = 0; /* the buffers stay untouched */
        turn_on(flows[i].from, IPPROTO_TCP, TCP_NODELAY);
        /* A peer that has closed altogether looks like one that only stopped sending. */
        turn_on(flows[i].from, SOL_SOCKET, SO_KEEPALIVE);
        setsockopt(flows[i].from, IPPROTO_TCP, TCP_KEEPIDLE, &(int){60}, sizeof(int));
    }
    while (!flows[0].ended || !flows[1].ended) {
        struct pollfd watch[2];
        for (int i = 0; i < 2; i++) {
            if (flows[i].start < flows[i].end)
                watch[i] = (struct pollfd){flows[i].to, POLLOUT, 0};
            else /* one that has ended is watched only for a reset */
                watch[i] = (struct pollfd){flows[i].from, flows[i].ended ? 0 : POLLIN, 0};
        }
        if (poll(watch, 2, -1) < 0)
            return false;
        for (int i = 0; i < 2; i++)
            if (watch[i].revents && (flows[i].ended || !advance(&flows[i])))
                return false;
    }
    return true;
}
