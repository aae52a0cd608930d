/* Which folder each share was when it was granted, and whose, so that no other can take its place.
 * A plugin's file has a line "UID:GID:IDENTITY PATH" for each, or "UID PATH" from an earlier
 * release. It outlasts a reboot, a change of profile and a teardown. The line of a single file
 * describes its folder. */
#pragma once
#include "id-map.h"

/* Returns its owner's group. */
gid_t check_same_folder(
    const char *plugin, const struct mount *share, struct shared_folder folder, bool remembers);
void forget_other_owners(const char *plugin, const struct wanted_mounts *wanted);
