#include "connection.h"
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { BUFFER_BYTES = 64 * 1024, STACK_BYTES = 512 * 1024 };

int turn_on(int fd, int level, int option) {
    return setsockopt(fd, level, option, &(int){1}, sizeof(int));
}

bool start_thread(void *(*function)(void *), void *argument) {
    pthread_t thread;
    pthread_attr_t style;
    if (pthread_attr_init(&style) != 0)
        return false;
    bool started = pthread_attr_setstacksize(&style, STACK_BYTES) == 0 &&
        pthread_attr_setdetachstate(&style, PTHREAD_CREATE_DETACHED) == 0 &&
        pthread_create(&thread, &style, function, argument) == 0;
    pthread_attr_destroy(&style);
    return started;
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
