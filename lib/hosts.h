/* The `host`, `proxy` and `listen` lines of a manifest, and what they allow. */
#pragma once
#include "lib/common.h"
#include <stddef.h>
#include <stdint.h>

enum { MAX_HOSTS = 1024, MAX_LISTENS = 16, MAX_HOST_NAME = 253, ANY_PORT = 0 };

/* One host and port may have this many connections, and all of them together four times as many. */
enum { HOST_CONNECTIONS = 256, RELAY_CONNECTIONS = 4 * HOST_CONNECTIONS };

enum host_kind { HOST_NAME, HOST_WILDCARD, HOST_LOCALHOST, HOST_ADDRESS };

struct host {
    enum host_kind kind;
    char name[256]; /* in lower case: `*`, `*.NAME`, NAME, or an address without brackets */
    uint16_t port;
};

/* It holds no pointer, so that it can be sent to the relay, as far as its last item. */
struct hosts {
    struct host proxy; /* its name is empty if there is none */
    uint16_t listens[MAX_LISTENS];
    bool has_socket; /* a `socket` line, so a denial must not advise the profile external */
    size_t listen_count, count;
    struct host items[MAX_HOSTS];
};

static inline size_t bytes_in_use(const struct hosts *hosts) {
    return offsetof(struct hosts, items) + hosts->count * sizeof hosts->items[0];
}

/* It matches [a-z0-9._-]{1,253}, and no program would take it for an option or an address. */
bool is_host_name(const char *name);

bool matches_name(const struct host *line, const char *name);
bool is_allowed(const struct hosts *hosts, const char *name, uint16_t port);

/* Whether a line of that kind allows the name on some port. */
bool is_named_by(const struct hosts *hosts, enum host_kind kind, const char *name);

bool has_wildcard(const struct hosts *hosts);

/* The most threads and processes that the relay may have. */
int relay_tasks(const struct hosts *hosts);

/* NAME, NAME:PORT or [ADDRESS]:PORT. It returns the text. */
enum { MAX_SPELLING = 256 + sizeof "[]:65535" };
char *spell(char text[MAX_SPELLING], const char *name, uint16_t port);
