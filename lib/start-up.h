/* How a plugin is let go, over the socket that is the stderr of the builder, bwrap and the loader.
 *
 * 1. The supervisor checks the firewall rules, and sends its probes to whoever is to watch them
 * too: the relay if there is one, and otherwise the loader.
 * 2. The loader confines the plugin's process, and sends READY. Anything else is an error's text.
 * 3. The supervisor sets the limits of the process that sent it, logs the launch, and sends GO.
 *
 * Unless this is a launch, the builder stands in for the loader, and acts when it hears GO. The
 * loader and the relay send RULES_GONE if they end the jail for that. If the plugin cannot be
 * loaded, the loader sends the reason. */
#pragma once
#include <stdbool.h>
#include <sys/socket.h>

enum { READY = '\0', GO = 'g', RULES_GONE = '\1', FAMILIES = 2, PROBE_MS = 1000 };

/* The rules drop an empty datagram to this address. With family 0 there is nothing to watch. */
struct probe {
    int fd;
    struct sockaddr_storage address;
};

/* It takes its port at once, so that no shortage of them can silence it later. */
static inline bool open_probe(struct probe *probe) {
    const struct sockaddr_storage any_port = {.ss_family = probe->address.ss_family};
    if (any_port.ss_family == 0)
        return true;
    probe->fd = socket(any_port.ss_family, SOCK_DGRAM, 0);
    if (probe->fd < 0)
        return false;
    return bind(probe->fd, (struct sockaddr *)&any_port, sizeof any_port) == 0;
}

/* Only a datagram that left shows that the rules are gone. An error shows nothing. */
static inline bool probe_leaves(const struct probe *probe) {
    const struct sockaddr *to = (const struct sockaddr *)&probe->address;
    if (to->sa_family == 0)
        return false;
    return sendto(probe->fd, "", 0, MSG_DONTWAIT, to, sizeof probe->address) == 0;
}
