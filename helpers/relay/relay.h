/* The parts of the relay. Each file calls only those below it; relay.c calls them all. */
#pragma once
#include "connection.h"
#include "helpers.h"
#include "hosts.h"
#include <arpa/inet.h>
#include <poll.h>
#include <stddef.h>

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

/* ---- knocks.c. What the plugin tries where nothing listens. ---- */

int open_knocks(void);
void hear_knock(int knocks, const struct hosts *hosts, const struct profile *profile);

/* ---- listeners.c ---- */

enum { MAX_LISTENERS = 2 * MAX_HOSTS + 128 };

/* Each false if it cannot. */
bool listen_for_listed(const struct hosts *hosts);
bool listen_for_lent(uint32_t address, uint16_t port);

/* Fills in the descriptors to wait for, and returns their number; then takes what came. */
size_t watch_listeners(struct pollfd watch[MAX_LISTENERS]);
void admit_callers(const struct pollfd watch[], size_t count, const struct hosts *hosts);

/* ---- calls.c ---- */

/* Carries the connection in a thread of its own, or resets it. */
void put_through(int client, const char *name, uint16_t port, const struct hosts *hosts);

/* ---- dial.c ---- */

/* Each gives a connected socket that does not block, or -1. The name is looked up each time. */
int dial(const char *name, uint16_t port, union address *forbidden);
int dial_through(int proxy, const char *name, uint16_t port, int *status);

/* ---- resolver.c ---- */

int open_resolver(void);
void answer_query(int resolver, const struct hosts *hosts);

/* ---- names.c. The address that each name has in the jail. ---- */

/* 0 if no line allows the name. */
uint32_t address_for(const struct hosts *hosts, const char *name);

/* Whether the line's name has a fixed address, and so a line in /etc/hosts. */
bool has_fixed_address(const struct hosts *hosts, const struct host *line);

/* NULL if the address stands for no name. It is good until the next address_for(). */
const char *name_at(const struct hosts *hosts, uint32_t address);

/* ---- denials.c. Each goes to stderr and the audit log, once. ---- */

bool open_denials(const struct request *request, int log);
void tell_unlisted(const char *name, uint16_t port); /* the port is 0 for a look-up */
void tell_bad_name(void);
void tell_no_such_records(void);
void tell_forbidden(
    const char *name, uint16_t port, const union address *address, const struct hosts *hosts);
void tell_port_taken(const char *name, uint16_t port);
void tell_too_many(const char *name, uint16_t port);
void tell_proxy_forbidden(const struct host *proxy, const union address *address);
void tell_proxy_failed(const char *name, uint16_t port, int status); /* 0 if it gave none */

/* ---- record.c. What `mcp-admin hosts` shows. ---- */

enum outcome { REACHED = 1, FAILED, UNLISTED, FORBIDDEN };

void open_record(const struct request *request);
void record(const char *name, uint16_t port, enum outcome outcome);

/* ---- inside.c. The jail's network, from outside it. ---- */

/* Each of these is false, or gives -1, if it fails. */
bool enter_jail(int jail);
int jail_socket(int family, int type, int protocol);
bool lay_routes(const struct hosts *hosts);
bool address_of_line(const struct host *line, union address *address);

/* After this, jail_socket() fails. */
void leave_jail(void);
