/* The connections that are open. Each has a thread, so that no stalled peer or slow look-up can
 * delay another. */
#include "relay.h"
#include <pthread.h>

/* The last places are kept for hosts that have few, so that even several hung ones leave room. */
enum { KEPT_PLACES = HOST_CONNECTIONS / 2, FEW = 8 };

struct call {
    int client;
    char name[256];
    uint16_t port;
    const struct hosts *hosts;
};

static struct call *calls[RELAY_CONNECTIONS];
static size_t open_calls;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static bool take_place(struct call *call) {
    pthread_mutex_lock(&lock);
    size_t alike = 0;
    for (size_t i = 0; i < open_calls; i++)
        alike += calls[i]->port == call->port && same(calls[i]->name, call->name);
    size_t room = alike < FEW ? RELAY_CONNECTIONS : RELAY_CONNECTIONS - KEPT_PLACES;
    bool fits = alike < HOST_CONNECTIONS && open_calls < room;
    if (fits)
        calls[open_calls++] = call;
    pthread_mutex_unlock(&lock);
    return fits;
}

static void hang_up(struct call *call) {
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < open_calls; i++)
        if (calls[i] == call)
            calls[i] = calls[--open_calls];
    pthread_mutex_unlock(&lock);
    close(call->client);
    free(call);
}

static int call_directly(const struct call *call) {
    union address forbidden;
    int server = dial(call->name, call->port, &forbidden);
    bool is_forbidden = server < 0 && forbidden.any.sa_family != AF_UNSPEC;
    record(call->name, call->port, server >= 0 ? REACHED : is_forbidden ? FORBIDDEN : FAILED);
    if (is_forbidden)
        tell_forbidden(call->name, call->port, &forbidden, call->hosts);
    return server;
}

static int call_through(const struct host *proxy, const struct call *call) {
    union address forbidden;
    int status = 0;
    int link = dial(proxy->name, proxy->port, &forbidden);
    int server = link >= 0 ? dial_through(link, call->name, call->port, &status) : -1;
    record(call->name, call->port, server >= 0 ? REACHED : FAILED);
    if (link < 0 && forbidden.any.sa_family != AF_UNSPEC)
        tell_proxy_forbidden(proxy, &forbidden);
    else if (server < 0)
        tell_proxy_failed(call->name, call->port, status);
    return server;
}

/* To a proxy, these would mean its own machine. */
static bool is_this_host(const char *name) {
    bool is_v4_loopback = !is_host_name(name) && strncmp(name, "127.", strlen("127.")) == 0;
    return is_v4_loopback || same(name, "::1") || same(name, "localhost");
}

static void *carry(void *argument) {
    struct call *call = argument;
    const struct host *proxy = &call->hosts->proxy;
    bool is_direct = proxy->name[0] == '\0' || is_this_host(call->name);
    int server = is_direct ? call_directly(call) : call_through(proxy, call);
    if (server >= 0)
        pump(call->client, server);
    hang_up(call);
    if (server >= 0)
        close(server);
    return NULL;
}

void put_through(int client, const char *name, uint16_t port, const struct hosts *hosts) {
    struct call *call = malloc(sizeof *call);
    if (!call) {
        close(client);
        return;
    }
    *call = (struct call){client, .port = port, .hosts = hosts};
    snprintf(call->name, sizeof call->name, "%s", name);
    if (take_place(call) && start_thread(carry, call))
        return;
    tell_too_many(name, port);
    hang_up(call);
}
