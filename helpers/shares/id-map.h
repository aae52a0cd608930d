/* An id-mapped mount of one user's folder. Each of these returns or refuses. */
#pragma once
#include "helpers/jail/manifest.h"

struct shared_folder {
    int fd;
    uid_t owner;
    uint64_t identity;
    gid_t group; /* what the plugin's new files get */
};

/* A number for that entry, or for the folder itself, which outlasts a reboot. */
uint64_t identity_of(int folder, const char *name);

/* It follows no link, and describes the very folder that it has opened. */
struct shared_folder open_shared_folder(const struct mount *share);

void check_may_share(const struct manifest *manifest, const struct mount *share, uid_t owner);

/* Mounts it on that entry of `above`, so that the owner's files appear there as the profile's. */
void mount_as_profile(struct shared_folder folder, const struct mount *share,
    const struct profile *profile, int above, const char *name);
