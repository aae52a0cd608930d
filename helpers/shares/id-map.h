/* An id-mapped mount of one user's folder. Each of these returns or refuses. */
#pragma once
#include "wanted.h"

struct shared_folder {
    const char *path;
    int fd;
    uid_t owner;
    uint64_t identity;
    gid_t group; /* what the plugin's new files get */
};

/* A number for that entry, or for the folder itself, which outlasts a reboot. */
uint64_t identity_of(int folder, const char *name);

/* It follows no link, and describes the very folder that it has opened. */
struct shared_folder open_shared_folder(const struct wanted_mount *wanted);

void check_may_share(
    const struct manifest *manifest, const struct wanted_mount *wanted, uid_t owner);

/* Mounts it on that entry of `above`, so that the owner's files appear there as the profile's. */
void mount_as_profile(struct shared_folder folder, const struct wanted_mount *wanted,
    const struct profile *profile, int above, const char *name);

bool make_read_only(int folder, const char *name);
