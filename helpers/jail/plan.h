/* What one launch is given. build.c fills it in, from the top down. */
#pragma once
#include "manifest.h"

struct plan {
    struct request request;
    struct handles handles;
    struct list caller_variables; /* NAME=value, as data */
    struct manifest manifest;
    bool shares_network;
    long landlock;       /* the kernel's version of it, or 0 if it has none that we can use */
    const char *files;   /* the plugin's library or folder, or "" */
    const char *project; /* the caller's working folder, if the plugin gets it, or NULL */
    struct home_size home_size; /* if the home has a limit */
    struct mounts mounts;
    struct list variables; /* NAME=value. Of two with one name, the later stands. */
};

/* A plugin that has the Internet gets none of the host's Unix sockets, on any kernel. */
static inline bool is_kept_from_host(const struct profile *profile) {
    return profile->uid == UID_EXTERNAL;
}
