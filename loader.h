/* How the supervisor and the loader start a plugin, over the socket that is the loader's stderr.
 *
 * 1. The supervisor makes its checks, then sends the orders and their text. The outfitter and the
 * relay, if the plugin has them, have read their own parts from this socket first, as bwrap waits
 * for them.
 * 2. The loader carries them out and sends READY. Anything else that it sends is an error.
 * 3. The supervisor sets the limits of the process that sent it, logs the launch, then sends GO.
 *
 * The loader and the relay send RULES_GONE if they end the jail for that. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>

#define JAIL_PATH "PATH=/runtime/bin:/usr/local/bin:/usr/bin:/bin"

enum { READY = '\0', GO = 'g', RULES_GONE = '\1', FAMILIES = 2, PROBE_MS = 1000 };

/* The rules drop an empty datagram to this address. With family 0 there is nothing to watch. */
struct probe {
    int fd;
    struct sockaddr_storage address;
};

/* It takes its port at once, so that no shortage of them can silence it later. */
static inline bool open_probe(struct probe *probe) {
    const struct sockaddr_storage any_port = {.ss_family = probe->address.ss_family};
    probe->fd = socket(any_port.ss_family, SOCK_DGRAM, 0);
    return probe->fd >= 0 && bind(probe->fd, (struct sockaddr *)&any_port, sizeof any_port) == 0;
}

/* Only a datagram that left shows that the rules are gone. An error shows nothing. */
static inline bool probe_leaves(const struct probe *probe) {
    const struct sockaddr *to = (const struct sockaddr *)&probe->address;
    return to->sa_family && sendto(probe->fd, "", 0, MSG_DONTWAIT, to, sizeof probe->address) == 0;
}

struct orders {
    size_t size;         /* of this struct, so that nothing else is taken for it */
    int log, launcher;   /* the loader has inherited these: see `handles` in launcher.h */
    uint64_t ruleset[3]; /* Landlock's rights to files, to ports, and its scopes; or zeros */
    uint64_t read_rights, single_file_rights;
    bool unix_sockets;
    /* A caller can stop the supervisor but not pid 1, which therefore watches these two as well. */
    struct probe probes[FAMILIES];
    unsigned seconds_to_live; /* or 0 */
    /* The variables follow, then a text: the writable places, and the command if there is one. Each
     * word ends with a NUL. */
    size_t variables_size, text_size, writable_count;
};
