#include "host-lines.h"
#include <arpa/inet.h>

enum { HTTPS_PORT = 443, FIRST_FREE_PORT = 1024, LAST_PORT = 65535 };

/* A URL may hold a password, so only its host and port are repeated. */
static _Noreturn void refuse_url(struct setting at, const char *after_scheme) {
    const char *server = format("%.*s", (int)strcspn(after_scheme, "/?#"), after_scheme);
    if (strchr(server, '@'))
        server = strrchr(server, '@') + 1;
    bool is_plain_http = strncasecmp(at.value, "http:", strlen("http:")) == 0;
    refuse("bad-manifest", "%s: %s takes a name, not a URL; write '%s = %.260s%s'", at.place,
        at.key, at.key, server, is_plain_http && !strchr(server, ':') ? ":80" : "");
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
    /* A final dot is the root of the DNS, which is always implied. `*.` is more likely a slip. */
    if (length > 0 && name[length - 1] == '.' && !same(name, "*."))
        name[length - 1] = '\0';
    bool is_wildcard = same(name, "*") || (strncmp(name, "*.", 2) == 0 && is_host_name(name + 2));
    if (!is_wildcard && strchr(name, '*'))
        refuse("bad-manifest", "%s: %s has a bad wildcard; write *.NAME, *:PORT or *", at->place,
            at->key);
    if (!is_wildcard && !is_host_name(name))
        refuse("bad-manifest",
            "%s: %s is no host name; write NAME, NAME:PORT or [IPV6-ADDRESS]:PORT", at->place,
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
        refuse("bad-manifest", "%s: %s is no host name; put an IPv6 address in brackets", at.place,
            at.key);

    char *text = lower_case(at.value);
    char *bracket = text[0] == '[' ? strchr(text, ']') : NULL;
    char *colon = strchr(bracket ? bracket : text, ':');
    if (colon)
        *colon = '\0';
    bool is_bracketed = bracket && bracket[1] == '\0';
    if (is_bracketed)
        *bracket = '\0';
    if (!take_address(&host, is_bracketed ? AF_INET6 : AF_INET, text + is_bracketed))
        take_name(&host, &at, text);
    if (colon) {
        at.key = format("%s's port", at.key);
        host.port = read_number(&at, colon + 1, 1, LAST_PORT);
    }
    return host;
}

void take_host(struct manifest *manifest, struct setting *at) {
    struct hosts *hosts = &manifest->hosts;
    if (hosts->count == MAX_HOSTS)
        refuse(
            "bad-manifest", "%s: there are more than %d hosts; list fewer", at->place, MAX_HOSTS);
    struct host host = read_host(*at);
    if (host.port == ANY_PORT && !same(host.name, "*"))
        host.port = HTTPS_PORT;
    hosts->items[hosts->count++] = host;
}

void take_proxy(struct manifest *manifest, struct setting *at) {
    struct host proxy = read_host(*at);
    if (proxy.kind == HOST_WILDCARD || proxy.port == ANY_PORT)
        refuse("bad-manifest", "%s: proxy needs one host and its port; write HOST:PORT", at->place);
    manifest->hosts.proxy = proxy;
}

void take_listen(struct manifest *manifest, struct setting *at) {
    struct hosts *hosts = &manifest->hosts;
    uint16_t port = read_number(at, at->value, FIRST_FREE_PORT, LAST_PORT);
    for (size_t i = 0; i < hosts->listen_count; i++)
        if (hosts->listens[i] == port)
            return;
    if (hosts->listen_count == MAX_LISTENS)
        refuse("bad-manifest", "%s: there are more than %d ports to listen on; list fewer",
            at->place, MAX_LISTENS);
    hosts->listens[hosts->listen_count++] = port;
}
