/* Root reads, writes and deletes by path among the plugins and their state. A careless restore, or
 * a link to another disk, may have let a user change such a path. Each of these returns or refuses.
 */
#pragma once
#include "profiles.h"

void check_roots_places(void);
void check_private(const struct profile *profile);
void check_shares_folder(const char *path, const struct stat *found);
void check_before_change(const char *plugin);
