/* What the builder tells the supervisor. Before it touches a folder that the manifest names, it
 * lists those, so that one on which it hangs can be named. The config follows once all is decided.
 */
#pragma once
#include "lib/home-walk.h"
#include "lib/limits.h"
#include "lib/message.h"
#include <limits.h>
#include <stddef.h>

#define JAIL_HOME "/mcp/home"

/* On the host: the caller's uid, the plugin and the instance. No name holds a dot, so no two homes
 * meet. */
#define HOME_NAME "%u.%s.%s"

enum { MAX_MANIFEST = 64 * 1024, MAX_MOUNTS = 512, MAX_VERSION = 64 };

enum {
    MANIFEST_TEXT,   /* one text, only to be compared with the file as it is later */
    CAPPED_FOLDERS,  /* in the jail, like all the paths here */
    READ_ONLY_PATHS, /* nothing that the host mounts there later may be writable */
    MOVED_FROM,      /* where bwrap has put a workspace that lies in the project */
    MOVED_TO,        /* where each of those belongs */
    PINNED_PATHS,    /* each gets a mount of its own, so that it cannot be renamed or replaced */
    PINNED_INODES,   /* what the builder found at each */
    PINNED_LINES,    /* the FILE:LINE of each */
    PROTECTED_PATHS, /* those of them that cannot be written either */
    HOME_LINKS,      /* below the plugin's home */
    HOME_LINK_TARGETS,
    INBOUND_PORTS,
    SUPERVISOR_LISTS
};

struct supervisor_config {
    struct limit_setting limits[LIMIT_COUNT];
    int tasks_in_jail, tasks_outside; /* ours, which do not count against the plugin's processes */
    bool has_relay;
    bool bars_later_mounts;        /* from the whole jail */
    char version[MAX_VERSION + 1]; /* it holds nothing that JSON must escape */
    char files[PATH_MAX];          /* the plugin's library or folder, or "" */
    char working_folder[MAX_WORKING_FOLDER + 1];
    bool has_project; /* which that folder is then */
    bool keeps_home;
    struct home_size home_size; /* if it has a limit */
    struct list lists[SUPERVISOR_LISTS];
};

static inline struct message as_message(struct supervisor_config *config) {
    return (struct message){
        config, offsetof(struct supervisor_config, lists), config->lists, SUPERVISOR_LISTS};
}

static inline struct message folders_as_message(struct list *host_folders) {
    static char head;
    return (struct message){&head, sizeof head, host_folders, 1};
}

/* For the other actions, the builder sends neither message. */
static inline bool builds_jail(const struct request *request) {
    return request->action == LAUNCH || request->action == DRY_RUN;
}
