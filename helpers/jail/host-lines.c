/* Reads the lines that hosts.h describes. */
#include "hosts.h"
#include <arpa/inet.h>
#include <ctype.h>

enum { HTTPS_PORT = 443, FIRST_FREE_PORT = 1024, LAST_PORT = 65535 };

/* A URL may hold a password, so only its host and port are repeated. */
static _Noreturn void refuse_url(struct setting at, const char *after_scheme) {
    const char *server = format("%.*s", (int)strcspn(after_scheme, "/?#"), after_scheme);
    if (strchr(server, '@'))
        server = strrchr(server, '@') + 1;
    bool is_plain_http = strncasecmp(at.value, "http:", strlen("http:")) == 0;
    refuse("%s: %s takes a name, not a URL; write '%s = %.260s%s'", at.place, at.key, at.key,
        server, is_plain_http && !strchr(server, ':') ? ":80" : "");
}

/* In its one usual spelling, so that addresses can be compared as text. */
static bool take_address(struct host *host, int family, const char *text) {
    struct in6_addr address;
    if (inet_pton(family, text, &address) != 1)
        return false;
    host->kind = HOST_ADDRESS;
    return inet_ntop(family, &address, host->name, sizeof host->name) != NULL;
}

static void take_name(struct host *host, const struct setting *at, char *name) {
    size_t length = strlen(name);
    for (size_t i = 0; i < length; i++)
        name[i] = (char)tolower((unsigned char)name[i]);
    /* A final dot is the root of the DNS, which is always implied. `*.` is more likely a slip. */
    if (length > 0 && name[length - 1] == '.' && !same(name, "*."))
        name[length - 1] = '\0';
    bool is_wildcard = same(name, "*") || (strncmp(name, "*.", 2) == 0 && is_host_name(name + 2));
    if (!is_wildcard && strchr(name, '*'))
        refuse("%s: %s has a bad wildcard; write *.NAME, *:PORT or *", at->place, at->key);
    if (!is_wildcard && !is_host_name(name))
        refuse("%s: %s is no host name; write NAME, NAME:PORT or [IPV6-ADDRESS]:PORT", at->place,
            at->key);
    host->kind = is_wildcard ? HOST_WILDCARD : HOST_NAME;
    if (same(name, "localhost"))
        host->kind = HOST_LOCALHOST;
    snprintf(host->name, sizeof host->name, "%s", name);
}

/* Its port is ANY_PORT if the line gives none. */
static struct host read_host(struct setting at) {
    struct host host = {0};
    const char *after_scheme = strstr(at.value, "://");
    if (after_scheme)
        refuse_url(at, after_scheme + strlen("://"));
    if (take_address(&host, AF_INET6, at.value))
        refuse("%s: %s is no host name; put an IPv6 address in brackets", at.place, at.key);

    char *bracket = at.value[0] == '[' ? strchr(at.value, ']') : NULL;
    char *colon = strchr(bracket ? bracket : at.value, ':');
    if (colon)
        *colon = '\0';
    bool is_bracketed = bracket && bracket[1] == '\0';
    if (is_bracketed)
        *bracket = '\0';
    if (!take_address(&host, is_bracketed ? AF_INET6 : AF_INET, at.value + is_bracketed))
        take_name(&host, &at, at.value);
    if (colon) {
        at.key = format("%s's port", at.key);
        host.port = read_number(&at, colon + 1, 1, LAST_PORT);
    }
    return host;
}

static void take_host(struct hosts *hosts, struct setting at) {
    if (hosts->count == MAX_HOSTS)
        refuse("%s: there are more than %d hosts; list fewer", at.place, MAX_HOSTS);
    struct host host = read_host(at);
    if (host.port == ANY_PORT && !same(host.name, "*"))
        host.port = HTTPS_PORT;
    hosts->items[hosts->count++] = host;
}

static void take_proxy(struct hosts *hosts, struct setting at) {
    hosts->proxy = read_host(at);
    if (hosts->proxy.kind == HOST_WILDCARD || hosts->proxy.port == ANY_PORT)
        refuse("%s: proxy needs one host and its port; write HOST:PORT", at.place);
}

static void take_listen(struct hosts *hosts, struct setting at) {
    uint16_t port = read_number(&at, at.value, FIRST_FREE_PORT, LAST_PORT);
    for (size_t i = 0; i < hosts->listen_count; i++)
        if (hosts->listens[i] == port)
            return;
    if (hosts->listen_count == MAX_LISTENS)
        refuse("%s: there are more than %d ports to listen on; list fewer", at.place, MAX_LISTENS);
    hosts->listens[hosts->listen_count++] = port;
}

const struct hosts *read_hosts(const struct manifest *manifest, const struct profile *profile) {
    static const struct {
        const char *key;
        void (*take)(struct hosts *hosts, struct setting at);
    } readers[] = {{"host", take_host}, {"proxy", take_proxy}, {"listen", take_listen}};
    static struct hosts hosts;
    hosts.count = hosts.listen_count = 0;
    hosts.proxy.name[0] = '\0';
    hosts.has_socket = false;
    for (struct setting at = before_first_setting(manifest); next_setting(&at);) {
        hosts.has_socket |= same(at.key, "socket");
        for (size_t i = 0; i < COUNT(readers); i++) {
            if (!same(at.key, readers[i].key))
                continue;
            if (profile && !profile->networked)
                refuse("%s: %s is only for external and local; launch under one of those", at.place,
                    at.key);
            readers[i].take(&hosts, at);
        }
    }
    /* `proxy` or `listen` alone must not take the plugin's network away. */
    if (manifest->uses_relay && hosts.count == 0)
        hosts.items[hosts.count++] = (struct host){HOST_WILDCARD, .name = "*", .port = ANY_PORT};
    return &hosts;
}
