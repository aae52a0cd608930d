/* inbound PORT...: lets programs on this host reach those ports of a plugin, at 127.0.0.1.
 *
 * The firewall keeps a profile from answering anything on this host, so we have the caller's uid.
 * We connect only sockets of the jail's network, which the relay hands us over stdin, and no socket
 * of ours goes the other way. stderr is the plugin's. The end of stdout tells the supervisor that
 * we listen. */
#include "connection.h"
#include "lib/confine.h"
#include "lib/hosts.h"
#include "lib/support.h"
#include <netinet/in.h>
#include <poll.h>
#include <stdatomic.h>

enum { MAX_VISITS = 64, CONNECT_MS = 2000 };

struct visit {
    int visitor, plugin;
};

static atomic_int visits;

static struct sockaddr_in loopback(uint16_t port) {
    return (struct sockaddr_in){AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
}

static int listen_on(uint16_t port) {
    struct sockaddr_in address = loopback(port);
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    if (fd >= 0 && turn_on(fd, SOL_SOCKET, SO_REUSEADDR) == 0 &&
        bind(fd, (struct sockaddr *)&address, sizeof address) == 0 && listen(fd, MAX_VISITS) == 0)
        return fd;
    dprintf(STDERR_FILENO,
        PROGRAM ": cannot listen on port %hu: %m, so the plugin runs without it; free the port, "
                "and restart it\n",
        port);
    if (fd >= 0)
        close(fd);
    return -1;
}

static int connect_in_jail(const void *address, socklen_t size) {
    const char family = (char)((const struct sockaddr *)address)->sa_family;
    int fd = write(STDIN_FILENO, &family, 1) == 1 ? receive_descriptor(STDIN_FILENO) : -1;
    if (fd < 0)
        return -1;
    struct pollfd watch = {fd, .events = POLLOUT};
    bool has_begun = connect(fd, address, size) == 0 || errno == EINPROGRESS;
    if (has_begun && poll(&watch, 1, CONNECT_MS) == 1 && watch.revents == POLLOUT)
        return fd;
    close(fd);
    return -1;
}

/* A server that listens on "localhost" may have taken either family. */
static int reach_plugin(uint16_t port) {
    const struct sockaddr_in v4 = loopback(port);
    const struct sockaddr_in6 v6 = {AF_INET6, htons(port), .sin6_addr = in6addr_loopback};
    int fd = connect_in_jail(&v4, sizeof v4);
    return fd >= 0 ? fd : connect_in_jail(&v6, sizeof v6);
}

static void show_out(struct visit *visit) {
    close(visit->visitor);
    if (visit->plugin >= 0)
        close(visit->plugin);
    free(visit);
    visits--;
}

static void *carry(void *argument) {
    struct visit *visit = argument;
    pump(visit->visitor, visit->plugin);
    show_out(visit);
    return NULL;
}

static void admit(int listener, uint16_t port) {
    struct visit *visit = malloc(sizeof *visit);
    int visitor = visit ? accept4(listener, NULL, NULL, SOCK_NONBLOCK) : -1;
    if (visitor < 0) {
        free(visit);
        poll(NULL, 0, 10); /* out of descriptors, perhaps: do not spin */
        return;
    }
    reset_on_close(visitor, true);
    *visit = (struct visit){visitor, .plugin = ++visits <= MAX_VISITS ? reach_plugin(port) : -1};
    if (visit->plugin < 0 || !start_thread(carry, visit))
        show_out(visit);
}

int main(int argc, char *argv[]) {
    static const char *const calls[] = {"read", "write", "close", "poll", "ppoll", "connect",
        "accept4", "shutdown", "setsockopt", "sendto", "recvmsg", NULL};
    enum { RELAY_GONE = 0 }; /* and then a listener for each argument */
    struct pollfd watch[1 + MAX_LISTENS] = {[RELAY_GONE] = {.fd = STDIN_FILENO}};
    uint16_t ports[1 + MAX_LISTENS];
    if (argc > 1 + MAX_LISTENS)
        return EXIT_REFUSED;
    for (int i = 1; i < argc; i++) {
        ports[i] = (uint16_t)strtol(argv[i], NULL, 10);
        watch[i] = (struct pollfd){listen_on(ports[i]), .events = POLLIN};
    }
    if (!confine(calls, THREADS)) {
        perror(PROGRAM
            ": the inbound helper cannot confine itself, so the plugin runs without its ports");
        return EXIT_REFUSED;
    }
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    while (poll(watch, argc, -1) >= 0 && !watch[RELAY_GONE].revents)
        for (int i = 1; i < argc; i++)
            if (watch[i].revents)
                admit(watch[i].fd, ports[i]);
    _exit(0);
}
