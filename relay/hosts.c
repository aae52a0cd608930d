#include "hosts.h"
#include <arpa/inet.h>

/* A numeric address is refused because the plugin would not look it up. */
static bool is_host_name(const char *name) {
    static const char *const odd[] = {"", "*[!A-Za-z0-9._-]*", "[.-]*", "*..*", "*.", NULL};
    struct in_addr address;
    return strlen(name) < sizeof((struct host *)0)->name && !matches(name, odd, 0) &&
        !inet_aton(name, &address);
}

static struct host read_host(struct setting at) {
    struct host host = {0};
    char *name = strsep(&at.value, ":");
    size_t length = strlen(name);
    if (length > 0 && name[length - 1] == '.') /* the root of the DNS, which is always implied */
        name[length - 1] = '\0';
    if (strchr(name, '*'))
        refuse("%s: host takes no wildcard, as /etc/hosts cannot; list each name", at.place);
    if (!is_host_name(name))
        refuse("%s: host is no host name; write NAME or NAME:PORT", at.place);
    at.key = "host's port";
    unsigned short port = at.value ? read_number(&at, 1, 65535) : 443;
    snprintf(host.name, sizeof host.name, "%s", name);
    snprintf(host.port, sizeof host.port, "%hu", port);
    return host;
}

struct hosts read_hosts(const struct manifest *manifest, const struct profile *profile) {
    static struct host items[MAX_HOSTS];
    size_t count = 0;
    for (struct setting at = before_first_setting(manifest); next_setting(&at);) {
        if (!same(at.key, "host"))
            continue;
        if (profile && !profile->shut_off_host)
            refuse("%s: host is only for external; launch under that", at.place);
        if (count == MAX_HOSTS)
            refuse("%s: there are more than %d hosts; list fewer", at.place, MAX_HOSTS);
        items[count++] = read_host(at);
    }
    return (struct hosts){items, count};
}
