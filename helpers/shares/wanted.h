/* The mounts that a manifest asks for: its shares, and its trees of projects. */
#pragma once
#include "helpers/jail/manifest.h"

struct wanted_mount {
    const struct mount *line;
    const char *folder; /* the line's own, or the one that holds its single file */
    const char *point;  /* below the plugin's folder of shares */
    bool is_read_only;
};

struct wanted_mounts {
    struct wanted_mount items[2 * MAX_MOUNTS];
    size_t count;
};

void list_wanted_mounts(struct wanted_mounts *wanted, const struct manifest *manifest);
