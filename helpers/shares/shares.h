/* One shared folder, for shares.c. Each of these returns or refuses. */
#pragma once
#include "helpers.h"

struct shared_folder {
    int fd;
    uid_t owner;
    uint64_t identity;
    gid_t group; /* what the plugin's new files get */
};

/* ---- id-map.c ---- */

bool is_caller(const struct brief *brief, uid_t uid);

/* A number for that entry, or for the folder itself, which outlasts a reboot. */
uint64_t identity_of(int folder, const char *name);

/* It follows no link, and describes the very folder that it has opened. */
struct shared_folder open_shared_folder(const struct mount *share);

void check_may_share(const struct brief *brief, const struct mount *share, uid_t owner);

/* Mounts it on that entry of `above`, so that the owner's files appear there as the profile's. */
void mount_as_profile(struct shared_folder folder, const struct mount *share,
    const struct profile *profile, int above, const char *name);

/* ---- roots-places.c ---- */

void check_roots_places(void);
void check_private(const struct profile *profile);
void check_shares_folder(const char *path, const struct stat *found);
void check_before_change(const char *plugin);

/* ---- share-owners.c ---- */

/* Returns its owner's group. */
gid_t check_same_folder(
    const char *plugin, const struct mount *share, struct shared_folder folder, bool remembers);
void forget_other_owners(const char *plugin, const struct mounts *shares);
