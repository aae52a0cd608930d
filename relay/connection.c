#include "relay.h"
#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>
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
    char *bytes;
};

void reset_on_close(int fd, bool on) {
    setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){on, 0}, sizeof(struct linger));
}

/* Reads only when it has nothing left to write, so a slow reader slows the sender. False if that
 * fails. The end of the data is passed on only if it is a true one. */
static bool advance(struct flow *flow, bool healthy) {
    if (flow->start == flow->end) {
        ssize_t size = read(flow->from, flow->bytes, BUFFER_BYTES);
        if (size < 0)
            return errno == EAGAIN;
        flow->start = 0;
        flow->end = size;
        flow->ended = size == 0;
        if (flow->ended && healthy) {
            reset_on_close(flow->to, false);
            shutdown(flow->to, SHUT_WR);
        }
        if (flow->ended)
            return true;
    }
    ssize_t size = send(flow->to, flow->bytes + flow->start, flow->end - flow->start, MSG_NOSIGNAL);
    flow->start += size > 0 ? size : 0;
    return size >= 0 || errno == EAGAIN;
}

/* For the socket that `out` reads and `in` writes. With nothing to wait for, it still shows a
 * reset. */
static struct pollfd watch_for(const struct flow *out, const struct flow *in) {
    int events = (!out->ended && out->start == out->end ? POLLIN : 0) |
        (!in->ended && in->start < in->end ? POLLOUT : 0);
    return (struct pollfd){events || !in->ended ? out->from : -1, (short)events, 0};
}

static void prepare(int fd) {
    turn_on(fd, IPPROTO_TCP, TCP_NODELAY);
    /* A peer that has closed altogether looks like one that only stopped sending. */
    turn_on(fd, SOL_SOCKET, SO_KEEPALIVE);
    setsockopt(fd, IPPROTO_TCP, TCP_KEEPIDLE, &(int){60}, sizeof(int));
    reset_on_close(fd, true);
}

void pump(int client, int server) {
    char buffers[2][BUFFER_BYTES];
    struct flow up = {client, server, .bytes = buffers[0]},
                down = {server, client, .bytes = buffers[1]};
    bool healthy = true;
    prepare(client);
    prepare(server);
    while (!up.ended || !down.ended) {
        struct pollfd watch[] = {watch_for(&up, &down), watch_for(&down, &up)};
        if (poll(watch, 2, -1) < 0 || (watch[0].revents & POLLERR))
            return;
        /* A server that has stopped listening may have said why, so that is still passed on. */
        if ((watch[1].revents & POLLERR) || (!up.ended && !advance(&up, healthy))) {
            up.ended = true;
            healthy = false;
        }
        if (!down.ended && !advance(&down, healthy))
            break;
    }
    /* A reset discards what has not left yet. */
    for (int unsent = 0, waited = 0;
         !healthy && waited < 1000 && !ioctl(client, TIOCOUTQ, &unsent) && unsent; waited += 10)
        poll(NULL, 0, 10);
}
