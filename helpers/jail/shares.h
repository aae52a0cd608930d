/* The mounts that root made before this launch, with their owner's files as the profile's. Their
 * access is not checked, as the profile stands for the owner there. */
#pragma once
#include "plan.h"

/* These two return it open, with its mount as the source, or refuse. */
struct mount open_share(const struct plan *plan, struct mount share);
struct mount open_tree_of_projects(const struct plan *plan, struct mount tree);

/* What lies at that path of the jail's, in a folder that is open. It follows no link and leaves the
 * folder by no way. -1 if it cannot. */
int open_beneath(const struct mount *folder, const char *path, int flags);

void check_shares_have_callers(const struct manifest *manifest);
