#include "dial.h"
#include "connection.h"
#include "lib/support.h"
#include <netdb.h>

enum { MAX_ATTEMPTS = 8, HEAD_START_MS = 250, CONNECT_MS = 30000, MAX_PROXY_ANSWER = 8192 };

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
static int race(struct addrinfo *addresses) {
    struct pollfd attempts[MAX_ATTEMPTS];
    int made = 0, pending = 0, last_family = 0, winner = -1;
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
    return winner;
}

/* The rules refuse a connection just as a closed port does, but a datagram with an error of their
 * own. If they let this empty one go, it dies at the first router. Returns that error, or 0. */
static int ask_rules(const struct addrinfo *address) {
    int fd = socket(address->ai_family, SOCK_DGRAM, 0);
    turn_on(fd, IPPROTO_IP, IP_TTL);
    turn_on(fd, IPPROTO_IPV6, IPV6_UNICAST_HOPS);
    bool left = sendto(fd, "", 0, MSG_DONTWAIT, address->ai_addr, address->ai_addrlen) == 0;
    int error = left ? 0 : errno;
    close(fd);
    return error;
}

/* One of the addresses, unless the rules allow any of them. */
static union address find_forbidden(const struct addrinfo *addresses) {
    union address forbidden = {0};
    for (const struct addrinfo *one = addresses; one; one = one->ai_next) {
        int error = ask_rules(one);
        if (error == 0)
            return (union address){0};
        if (error == EPERM && !forbidden.any.sa_family && one->ai_addrlen <= sizeof forbidden)
            memcpy(&forbidden, one->ai_addr, one->ai_addrlen);
    }
    return forbidden;
}

int dial(const char *name, uint16_t port, union address *forbidden) {
    const struct addrinfo wanted = {.ai_socktype = SOCK_STREAM};
    struct addrinfo *addresses;
    char service[sizeof "65535"];
    snprintf(service, sizeof service, "%hu", port);
    *forbidden = (union address){0};
    if (getaddrinfo(name, service, &wanted, &addresses) != 0)
        return -1;
    int server = race(addresses);
    if (server < 0)
        *forbidden = find_forbidden(addresses);
    freeaddrinfo(addresses);
    return server;
}

/* A byte at a time, as what follows the empty line is the server's. Returns the status, or 0. */
static int hear_proxy(int proxy) {
    char answer[MAX_PROXY_ANSWER] = "";
    struct pollfd watch = {proxy, .events = POLLIN};
    long long end = now_ms() + CONNECT_MS;
    for (size_t size = 0; !strstr(answer, "\n\r\n") && !strstr(answer, "\n\n"); size++) {
        if (size == sizeof answer - 1 || now_ms() > end || poll(&watch, 1, CONNECT_MS) != 1)
            return 0;
        if (read(proxy, answer + size, 1) != 1)
            return 0;
    }
    if (strncmp(answer, "HTTP/1.", strlen("HTTP/1.")) != 0)
        return 0;
    return (int)strtol(answer + strlen("HTTP/1.1"), NULL, 10);
}

int dial_through(int proxy, const char *name, uint16_t port, int *status) {
    char target[MAX_SPELLING], request[3 * MAX_SPELLING];
    spell(target, name, port);
    int size = snprintf(
        request, sizeof request, "CONNECT %s HTTP/1.1\r\nHost: %s\r\n\r\n", target, target);
    *status = send(proxy, request, size, MSG_NOSIGNAL) == size ? hear_proxy(proxy) : 0;
    if (*status / 100 == 2)
        return proxy;
    close(proxy);
    return -1;
}
