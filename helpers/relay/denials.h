/* Tells the user what the plugin was denied, and what would allow it. Every name here has passed
 * is_host_name() or is an address, so it is harmless to a terminal, to JSON and to a shell. */
#pragma once
#include "addresses.h"
#include "lib/request.h"

/* Each goes to stderr and the audit log, once. */
bool open_denials(const struct request *request, int notes);
void tell_unlisted(const char *name, uint16_t port); /* the port is 0 for a look-up */
void tell_bad_name(void);
void tell_no_such_records(void);
void tell_forbidden(
    const char *name, uint16_t port, const union address *address, const struct hosts *hosts);
void tell_port_taken(const char *name, uint16_t port);
void tell_too_many(const char *name, uint16_t port);
void tell_proxy_forbidden(const struct host *proxy, const union address *address);
void tell_proxy_failed(const char *name, uint16_t port, int status); /* 0 if it gave none */
