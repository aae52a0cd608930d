/* How the supervisor and the loader start a plugin, over the socket that is the loader's stderr.
 *
 * 1. The supervisor makes its checks, then sends the orders and their text. If there is a relay, it
 * has read its hosts from this socket first, as bwrap waits for it.
 * 2. The loader carries them out and sends READY. Anything else that it sends is an error.
 * 3. The supervisor logs the launch, then sends GO.
 *
 * From then on the lifeline carries a byte for each signal that the plugin is to get. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <sys/resource.h>

#define JAIL_PATH "PATH=/runtime/bin:/usr/local/bin:/usr/bin:/bin"

enum { READY = '\0', GO = 'g' };

struct orders {
    size_t size;       /* of this struct, so that nothing else is taken for it */
    int lifeline, log; /* descriptors that the loader has inherited */
    bool shut_off_host;
    int nice;
    struct rlimit rlimits[RLIM_NLIMITS];
    /* The text is the variables, then the command if there is one. Each word ends with a NUL. */
    size_t variable_count, text_size;
};
