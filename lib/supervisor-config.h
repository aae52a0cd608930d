/* The builder's message to the supervisor. It comes before the builder has touched any folder that
 * the manifest names, so a refusal may still follow. */
#pragma once
#include "lib/limits.h"
#include "lib/message.h"
#include <limits.h>
#include <stddef.h>

enum { MAX_MANIFEST = 64 * 1024, MAX_MOUNTS = 512, MAX_VERSION = 64 };

enum {
    MANIFEST_TEXT,   /* one text, only to be compared with the file as it is later */
    HOST_FOLDERS,    /* what the start-up may hang on */
    CAPPED_FOLDERS,  /* in the jail, like the next two */
    READ_ONLY_PATHS, /* nothing that the host mounts there later may be writable */
    PROTECTED_PATHS,
    PROTECTED_LINES, /* the FILE:LINE of each */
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
    struct list lists[SUPERVISOR_LISTS];
};

static inline struct message as_message(struct supervisor_config *config) {
    return (struct message){
        config, offsetof(struct supervisor_config, lists), config->lists, SUPERVISOR_LISTS};
}
