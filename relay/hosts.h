/* The `host` lines of a manifest. Only the relay acts on them. */
#pragma once
#include "launcher.h"

enum { MAX_HOSTS = 1024, RELAY_CONNECTIONS = 256 };

/* It holds no pointer, so that it can be sent to the relay. */
struct host {
    char name[256];
    char port[sizeof "65535"];
};

struct hosts {
    struct host *items;
    size_t count;
};

/* Refuses a line that is wrong, or that the profile does not allow. NULL stands for any profile. */
struct hosts read_hosts(const struct manifest *manifest, const struct profile *profile);
