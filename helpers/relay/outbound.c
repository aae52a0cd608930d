#include "outbound.h"
#include "connection.h"
#include "denials.h"
#include "dial.h"
#include "record.h"
#include <pthread.h>

/* The last places are kept for hosts that have few, so that even several hung ones leave room. */
enum { KEPT_PLACES = HOST_CONNECTIONS / 2, FEW = 8 };

struct outbound {
    int client;
    char name[256];
    uint16_t port;
    const struct hosts *hosts;
};

static struct outbound *connections[RELAY_CONNECTIONS];
static size_t open_count;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static bool take_place(struct outbound *connection) {
    pthread_mutex_lock(&lock);
    size_t alike = 0;
    for (size_t i = 0; i < open_count; i++)
        alike += connections[i]->port == connection->port &&
            same(connections[i]->name, connection->name);
    size_t room = alike < FEW ? RELAY_CONNECTIONS : RELAY_CONNECTIONS - KEPT_PLACES;
    bool fits = alike < HOST_CONNECTIONS && open_count < room;
    if (fits)
        connections[open_count++] = connection;
    pthread_mutex_unlock(&lock);
    return fits;
}

static void end_connection(struct outbound *connection) {
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < open_count; i++)
        if (connections[i] == connection)
            connections[i] = connections[--open_count];
    pthread_mutex_unlock(&lock);
    close(connection->client);
    free(connection);
}

static int connect_directly(const struct outbound *connection) {
    union address forbidden;
    int server = dial(connection->name, connection->port, &forbidden);
    bool is_forbidden = server < 0 && forbidden.any.sa_family != AF_UNSPEC;
    record(connection->name, connection->port,
        server >= 0        ? REACHED
            : is_forbidden ? FORBIDDEN
                           : FAILED);
    if (is_forbidden)
        tell_forbidden(connection->name, connection->port, &forbidden, connection->hosts);
    return server;
}

static int connect_through(const struct host *proxy, const struct outbound *connection) {
    union address forbidden;
    int status = 0;
    int link = dial(proxy->name, proxy->port, &forbidden);
    int server = link >= 0 ? dial_through(link, connection->name, connection->port, &status) : -1;
    record(connection->name, connection->port, server >= 0 ? REACHED : FAILED);
    if (link < 0 && forbidden.any.sa_family != AF_UNSPEC)
        tell_proxy_forbidden(proxy, &forbidden);
    else if (server < 0)
        tell_proxy_failed(connection->name, connection->port, status);
    return server;
}

/* To a proxy, these would mean its own machine. */
static bool is_this_host(const char *name) {
    bool is_v4_loopback = !is_host_name(name) && strncmp(name, "127.", strlen("127.")) == 0;
    return is_v4_loopback || same(name, "::1") || same(name, "localhost");
}

static void *carry(void *argument) {
    struct outbound *connection = argument;
    const struct host *proxy = &connection->hosts->proxy;
    bool is_direct = proxy->name[0] == '\0' || is_this_host(connection->name);
    int server = is_direct ? connect_directly(connection) : connect_through(proxy, connection);
    if (server >= 0)
        pump(connection->client, server);
    end_connection(connection);
    if (server >= 0)
        close(server);
    return NULL;
}

void connect_outbound(int client, const char *name, uint16_t port, const struct hosts *hosts) {
    struct outbound *connection = malloc(sizeof *connection);
    if (!connection) {
        close(client);
        return;
    }
    *connection = (struct outbound){client, .port = port, .hosts = hosts};
    snprintf(connection->name, sizeof connection->name, "%s", name);
    if (take_place(connection) && start_thread(carry, connection))
        return;
    tell_too_many(name, port);
    end_connection(connection);
}
