/* Whether a manifest's workspaces may be mounted where it says.
 *
 * Workspaces do not nest, in the jail or on the host: in the outer one a plugin could leave a link
 * for its next launch to follow. Only a project may hold one, and the supervisor mounts that. Their
 * paths hold no link, so they are compared as text. */
#pragma once
#include "plan.h"

/* The plan has only the mounts of every jail so far. This returns or refuses. */
void check_placement(const struct plan *plan);

/* Why that folder cannot be a tree of projects, as "CAUSE; FIX", or NULL if it can. */
const char *obstacle_to_tree(const struct plan *plan, const char *tree);
