/* What a jail is made of. It starts empty, and its root ends up read-only. */
#pragma once
#include "lib/supervisor-config.h"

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
    MOUNT_WORKSPACE,    /* `bind`, `share` or `project` */
    MOUNT_RO_WORKSPACE, /* the same with `ro-` */
    MOUNT_SOCKET,       /* `socket` */

    /* The supervisor makes these. They lie where a plugin can write, and bwrap follows links. */
    MOUNT_PROTECTED, /* `protect` */
    MOUNT_PINNED,    /* a folder or link on the way to that, which must stay where it is */
    MOUNT_HOME_LINK, /* a link to a share, in the plugin's home */
};

struct mount {
    enum mount_kind kind;
    int fd;               /* of a workspace, once it has been opened and checked */
    const char *path;     /* in the jail */
    const char *source;   /* on the host */
    const char *place;    /* FILE:LINE, if a manifest asked for it */
    bool has_chosen_path; /* the line has :JAIL */
    bool is_per_instance; /* the plugin gets only its instance's folder in this one */
    const char *landing;  /* where bwrap mounts it, if the supervisor is to move it to its path */
    ino_t inode;          /* of what is protected or pinned */
};

struct mounts {
    struct mount items[MAX_MOUNTS];
    size_t count;
};

void add_mount(struct mounts *mounts, struct mount mount);
bool is_workspace(const struct mount *mount);
bool is_left_to_supervisor(const struct mount *mount);
const char *path_for_bwrap(const struct mount *mount);

/* These three compare plain paths, as text. */
bool within(const char *path, const char *folder);
bool is_below(const char *path, const char *folder); /* and not the folder itself */
bool overlap(const char *one, const char *other);

/* These two work on the text alone. The top folder is "". The path may have "." and "..". */
const char *folder_of(const char *path);
const char *path_from(const char *folder, const char *path);

/* Where a share is mounted, below its plugin's folder of shares. A launch gets only a part of some
 * mounts, a project, an instance's folder or one file. Those may hold one another on the host, so
 * each has a place apart, marked by colons, which no manifest's path has. */
const char *mount_point(const struct mount *share, bool is_narrowed);

/* Whether something is mounted on that entry of a folder. */
bool is_mount(int folder, const char *name);
