/* Whether a manifest's workspaces may be mounted where it says.
 *
 * Workspaces do not nest, in the jail or on the host: in the outer one a plugin could leave a link
 * for its next launch to follow. Their paths hold no link, so they are compared as text. */
#pragma once
#include "plan.h"

/* The plan has only the mounts of every jail so far. This returns or refuses. */
void check_placement(const struct plan *plan);
