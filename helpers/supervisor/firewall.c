/* Whether the firewall's rules are in force. We have the profile's effective uid, so they apply. */
#include "supervisor.h"
#include <netinet/in.h>

/* The rules drop UDP to this loopback port under every profile; that is how we see them. */
enum { PROBE_PORT = 9 };

/* 0 if the datagram left, or else the error. Only a firewall gives EPERM. */
static int send_probe(int family, const void *address, socklen_t size) {
    int fd = socket(family, SOCK_DGRAM, 0);
    if (fd < 0)
        return errno;
    int error = sendto(fd, "", 0, 0, address, size) < 0 ? errno : 0;
    close(fd);
    return error;
}

/* With IPv6 turned off there is no ::1 to send to, and no other address to send from. */
static bool ipv6_is_off(int probe_error) {
    if (probe_error == EAFNOSUPPORT)
        return true;
    if (probe_error != EADDRNOTAVAIL && probe_error != ENETUNREACH)
        return false;
    const char *addresses = read_text(AT_FDCWD, "/proc/net/if_inet6");
    return addresses && addresses[0] == '\0';
}

const char *unguarded_family(void) {
    const struct sockaddr_in v4 = {
        AF_INET, .sin_port = htons(PROBE_PORT), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const struct sockaddr_in6 v6 = {
        AF_INET6, .sin6_port = htons(PROBE_PORT), .sin6_addr = IN6ADDR_LOOPBACK_INIT};
    if (send_probe(AF_INET, &v4, sizeof v4) != EPERM)
        return "IPv4";
    int error = send_probe(AF_INET6, &v6, sizeof v6);
    if (error != EPERM && !ipv6_is_off(error))
        return "IPv6";
    return NULL;
}
