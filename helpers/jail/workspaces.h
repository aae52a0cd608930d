#pragma once
#include "plan.h"

/* Opens and adds the binds, the shares and the folders that are protected in them. bwrap mounts
 * the very descriptors that were checked here. */
void plan_workspaces(struct plan *plan);
