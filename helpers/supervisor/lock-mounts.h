/* The last work on the jail's mounts, which bwrap cannot do. It makes read-only only what is
 * mounted when it looks, so whatever the host mounts there later would appear in the jail,
 * writable. And it follows links at a mount point, so it must mount nothing where a plugin can
 * write. */
#pragma once
#include "launch.h"

bool has_mounts_to_lock(const struct launch *launch);

/* From inside the jail's namespaces. It returns or refuses. */
void lock_mounts(const struct launch *launch);
