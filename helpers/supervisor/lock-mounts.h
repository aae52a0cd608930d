/* bwrap makes read-only only what is mounted when it looks. Whatever the host mounts there later
 * would appear in the jail, writable. */
#pragma once
#include "launch.h"

bool has_mounts_to_lock(const struct launch *launch);

/* This enters the jail for good, so it is for a child. It returns or refuses. */
void lock_mounts(const struct launch *launch);
