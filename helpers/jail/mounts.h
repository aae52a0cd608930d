/* What a jail is made of. It starts empty, and its root ends up read-only. */
#pragma once
#include "lib/supervisor-config.h"

#define JAIL_HOME "/mcp/home"
#define JAIL_RUNTIME "/runtime"

enum mount_kind {
    MOUNT_READ_ONLY,    /* a file or folder of the host's */
    MOUNT_DEVICE,       /* a device of the host's */
    MOUNT_TMPFS,        /* empty, writable and capped */
    MOUNT_PROC,         /* the jail's own processes */
    MOUNT_EMPTY_APP,    /* a read-only /app, for a plugin that has no folder */
    MOUNT_LINK,         /* the source is its target */
    MOUNT_COPY,         /* a copy of a file of the host's */
    MOUNT_TEXT,         /* the source is its content */
    MOUNT_STATE,        /* the home that is kept between launches */
    MOUNT_WORKSPACE,    /* `bind` or `share` */
    MOUNT_RO_WORKSPACE, /* `ro-bind`, `ro-share` or `protect` */
    MOUNT_SOCKET,       /* `socket` */
};

struct mount {
    enum mount_kind kind;
    int fd;             /* of a workspace, once it has been opened and checked */
    const char *path;   /* in the jail */
    const char *source; /* on the host */
    const char *place;  /* FILE:LINE, if a manifest asked for it */
};

struct mounts {
    struct mount items[MAX_MOUNTS];
    size_t count;
};

void add_mount(struct mounts *mounts, struct mount mount);
bool is_workspace(const struct mount *mount);

/* These two compare plain paths, as text. */
bool within(const char *path, const char *folder);
bool overlap(const char *one, const char *other);

/* Whether something is mounted on that entry of a folder. */
bool is_mount(int folder, const char *name);
