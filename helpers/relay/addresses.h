#pragma once
#include "lib/hosts.h"
#include <arpa/inet.h>
#include <poll.h>

/* The jail's addresses, in host order. A listed name has one from FIRST_LISTED on. A name that a
 * wildcard matches is lent one of 198.18.0.0/15, which is reserved for tests. */
static const uint32_t RESOLVER = 0x7f000035, FIRST_LISTED = 0x7f010001, FIRST_LENT = 0xc6120000;
enum { LENT_PREFIX = 15, DNS_PORT = 53 };

union address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

static inline union address ipv4(uint32_t address, uint16_t port) {
    return (union address){.v4 = {AF_INET, htons(port), {htonl(address)}, {0}}};
}
