/* What a plugin may not change in its project: whatever a relative `protect` line names there now,
 * and the parts that another line makes read-only. */
#pragma once
#include "plan.h"

void protect_project(struct plan *plan, const struct mount *project);

/* The folder that a `protect` line with a full path stands for. */
const char *protected_on_host(const struct manifest *manifest, const struct mount *line);
