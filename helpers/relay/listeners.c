#include "listeners.h"
#include "connection.h"
#include "names.h"
#include "netns.h"
#include "outbound.h"

enum { BACKLOG = 4096, LENT_LISTENERS = MAX_LISTENERS - 2 * MAX_HOSTS };

/* First come those of the listed hosts, which stay. Of those for lent addresses, the oldest gives
 * way. */
static struct listener {
    int fd;
    const struct host *line; /* NULL for a lent address */
    uint32_t address;
    uint16_t port;
} listeners[MAX_LISTENERS];
static size_t listed, lent;

/* Transparent, as the address may not be the jail's own. A host may be listed twice. */
static int listen_at(union address address) {
    int fd = jail_socket(address.any.sa_family, SOCK_STREAM, 0);
    if (fd < 0)
        return -1;
    if (turn_on(fd, IPPROTO_IP, IP_TRANSPARENT) == 0 &&
        turn_on(fd, SOL_SOCKET, SO_REUSEPORT) == 0 && bind(fd, &address.any, sizeof address) == 0 &&
        listen(fd, BACKLOG) == 0)
        return fd;
    close(fd);
    return -1;
}

static bool add_listed(const struct host *line, union address address) {
    int fd = listen_at(address);
    if (fd >= 0)
        listeners[listed++] = (struct listener){fd, line, .port = line->port};
    return fd >= 0;
}

static bool listen_for_line(const struct hosts *hosts, const struct host *line) {
    union address address = {.v6 = {AF_INET6, htons(line->port), .sin6_addr = in6addr_loopback}};
    if (line->kind == HOST_LOCALHOST)
        add_listed(line, address); /* the host may have no IPv6 */
    if (line->kind == HOST_LOCALHOST || has_fixed_address(hosts, line))
        return add_listed(line, ipv4(address_for(hosts, line->name), line->port));
    return !address_of_line(line, &address) || add_listed(line, address);
}

bool listen_for_listed(const struct hosts *hosts) {
    for (size_t i = 0; i < hosts->count; i++)
        if (!listen_for_line(hosts, &hosts->items[i]))
            return false;
    return true;
}

bool listen_for_lent(uint32_t address, uint16_t port) {
    for (size_t i = 0; i < lent && i < LENT_LISTENERS; i++)
        if (listeners[listed + i].address == address && listeners[listed + i].port == port)
            return true;
    int fd = listen_at(ipv4(address, port));
    if (fd < 0)
        return false;
    struct listener *place = &listeners[listed + lent % LENT_LISTENERS];
    if (lent++ >= LENT_LISTENERS)
        close(place->fd);
    *place = (struct listener){fd, NULL, address, port};
    return true;
}

size_t watch_listeners(struct pollfd watch[MAX_LISTENERS]) {
    size_t count = listed + (lent < LENT_LISTENERS ? lent : LENT_LISTENERS);
    for (size_t i = 0; i < count; i++)
        watch[i] = (struct pollfd){listeners[i].fd, .events = POLLIN};
    return count;
}

/* False if it could take no connection, perhaps for want of descriptors. */
static bool admit(const struct listener *listener, const struct hosts *hosts) {
    int client = accept4(listener->fd, NULL, NULL, SOCK_NONBLOCK);
    if (client < 0)
        return false;
    reset_on_close(client, true);
    const char *name = listener->line ? listener->line->name : name_at(hosts, listener->address);
    if (name && is_allowed(hosts, name, listener->port))
        connect_outbound(client, name, listener->port, hosts);
    else
        close(client);
    return true;
}

void admit_connections(const struct pollfd watch[], size_t count, const struct hosts *hosts) {
    bool has_failed = false;
    for (size_t i = 0; i < count; i++)
        if (watch[i].revents && !admit(&listeners[i], hosts))
            has_failed = true;
    /* Not to spin. Once a round, as this thread also watches the rules. */
    if (has_failed)
        poll(NULL, 0, 10);
}
