#include "firewall.h"
#include <netinet/in.h>

enum { DISCARD_PORT = 9, TENTATIVE = 0x40, FOREIGN_DROPS_TO_BELIEVE = 3 };
enum { V4, V6 };

enum verdict {
    RULES_HOLD,
    RULES_ABSENT,
    FOREIGN_DROP, /* something drops both datagrams */
    NO_ROUTE,     /* loopback is down, which only root can bring about */
    NO_VERDICT,   /* a shortage, which any user can bring about; errno says of what */
};

static int send_error(const struct probe *probe, const char *text) {
    const struct sockaddr *to = (const struct sockaddr *)&probe->address;
    return sendto(probe->fd, text, strlen(text), MSG_DONTWAIT, to, sizeof probe->address) < 0
        ? errno
        : 0;
}

/* Only a firewall gives EPERM. */
static enum verdict try(const struct probe *probe) {
    int error = send_error(probe, "");
    if (error == 0)
        return RULES_ABSENT;
    if (error == ENETUNREACH || error == EADDRNOTAVAIL || error == EHOSTUNREACH ||
        error == ENETDOWN)
        return NO_ROUTE;
    if (error != EPERM)
        return NO_VERDICT;
    error = send_error(probe, "mcp");
    if (error == 0)
        return RULES_HOLD;
    return error == EPERM ? FOREIGN_DROP : NO_VERDICT;
}

static enum verdict probe_v4(struct probe *probe) {
    const struct sockaddr_in loopback = {
        AF_INET, .sin_port = htons(DISCARD_PORT), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    if (!probe->address.ss_family && (probe->fd = socket(AF_INET, SOCK_DGRAM, 0)) < 0)
        return NO_VERDICT;
    memcpy(&probe->address, &loopback, sizeof loopback);
    return try(probe);
}

static enum verdict try_v6(struct probe *probe, struct in6_addr address, unsigned interface) {
    const struct sockaddr_in6 to = {AF_INET6, .sin6_port = htons(DISCARD_PORT),
        .sin6_addr = address, .sin6_scope_id = interface};
    memcpy(&probe->address, &to, sizeof to);
    return try(probe);
}

/* A line of /proc/net/if_inet6 is an address, its interface, prefix, scope and flags, in hex. False
 * for an address that cannot be used yet. */
static bool read_address(char *line, struct in6_addr *address, unsigned *interface) {
    enum { INTERFACE, PREFIX, SCOPE, FLAGS, FIELD_COUNT };
    unsigned long fields[FIELD_COUNT];
    if (strlen(line) < 2 * sizeof *address)
        return false;
    for (size_t i = 0; i < sizeof *address; i++, line += 2)
        address->s6_addr[i] = (uint8_t)strtoul((char[]){line[0], line[1], '\0'}, NULL, 16);
    for (int i = 0; i < FIELD_COUNT; i++)
        fields[i] = strtoul(line, &line, 16);
    *interface = fields[INTERFACE];
    return !(fields[FLAGS] & TENTATIVE);
}

/* IPv6 can be off on loopback and on elsewhere. With no address at all, nothing can be sent. */
static enum verdict try_own_addresses(struct probe *probe) {
    char *lines = read_text(AT_FDCWD, "/proc/net/if_inet6");
    if (!lines)
        return NO_VERDICT;
    if (strstr(lines, "00000000000000000000000000000001 "))
        return try_v6(probe, in6addr_loopback, 0);
    enum verdict verdict = RULES_HOLD;
    for (char *line = strtok(lines, "\n"); line; line = strtok(NULL, "\n")) {
        struct in6_addr address;
        unsigned interface;
        if (!read_address(line, &address, &interface))
            continue;
        verdict = try_v6(probe, address, interface);
        if (verdict != NO_ROUTE)
            break;
    }
    return verdict;
}

static enum verdict probe_v6(struct probe *probe) {
    if (!probe->address.ss_family && (probe->fd = socket(AF_INET6, SOCK_DGRAM, 0)) < 0)
        return errno == EAFNOSUPPORT ? RULES_HOLD : NO_VERDICT;
    enum verdict verdict = try_v6(probe, in6addr_loopback, 0);
    /* Without ::1, the datagrams may have taken the default route, and both been dropped. */
    if (verdict == NO_ROUTE || verdict == FOREIGN_DROP)
        return try_own_addresses(probe);
    return verdict;
}

static void require(enum verdict verdict, const char *family) {
    switch (verdict) {
    case RULES_HOLD:
        return;
    case RULES_ABSENT:
        refuse("no-firewall", "the %s firewall rules are not in force; run 'sudo mcp-admin setup'",
            family);
    case FOREIGN_DROP:
        refuse("no-firewall",
            "another firewall drops UDP to this host's port 9, so the %s firewall rules are not "
            "in force; run 'sudo mcp-admin setup', and if that fails, have that firewall allow it",
            family);
    case NO_ROUTE:
        refuse("no-firewall",
            "cannot check the %s firewall rules, as this host cannot reach itself; run 'sudo ip "
            "link set lo up'",
            family);
    case NO_VERDICT:
        if (errno == EAGAIN)
            refuse("no-firewall",
                "cannot check the %s firewall rules, as every UDP port is taken; find out by "
                "whom with 'ss -uap'",
                family);
        refuse("no-firewall",
            "cannot check the %s firewall rules: %m; see DIAGNOSTICS in mcp-launcher(1)", family);
    }
}

void require_firewall(struct probe probes[FAMILIES]) {
    require(probe_v4(&probes[V4]), "IPv4");
    require(probe_v6(&probes[V6]), "IPv6");
}

/* A full connection table drops packets too, so that verdict has to repeat. */
bool firewall_is_lost(struct probe probes[FAMILIES]) {
    static int foreign_drops;
    enum verdict v4 = probe_v4(&probes[V4]);
    enum verdict v6 = probe_v6(&probes[V6]);
    if (v4 == RULES_ABSENT || v6 == RULES_ABSENT || v4 == NO_ROUTE || v6 == NO_ROUTE)
        return true;
    foreign_drops = v4 == FOREIGN_DROP || v6 == FOREIGN_DROP ? foreign_drops + 1 : 0;
    return foreign_drops >= FOREIGN_DROPS_TO_BELIEVE;
}
