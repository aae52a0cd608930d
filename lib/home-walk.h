/* The walk through a kept home, to measure or to empty it. The plugin has chosen all that is there,
 * and may be changing it. So the walk follows no link, enters no mount, builds no path, and goes to
 * any depth with a few descriptors. */
#pragma once
#include "lib/common.h"

/* What to do about a folder from which the plugin has taken its own permissions. */
enum closed_folders { LEAVE_CLOSED, OPEN_TO_READ, OPEN_TO_WRITE };

struct home_size {
    long long bytes; /* on the disk, as du(1) counts them */
    bool has_closed_folder;
    long cost_ms; /* of the walk, in CPU time */
};

/* Opens it for reading, or gives -1. For a link errno is ENOTDIR, and for a mount EXDEV. */
int open_folder(int parent, const char *name, enum closed_folders closed, bool may_be_mount);

struct home_size measure_home(int home, enum closed_folders closed);

/* Deletes all that it can. NULL if nothing is left, or else the name of the first entry that stays,
 * and errno says why. */
const char *empty_home(int home);
