/* The project: the caller's working folder, if a tree of the manifest's holds it. */
#pragma once
#include "plan.h"

/* Returns it open, or with no path if the plugin gets none. It comes before the workspaces. */
struct mount plan_project(struct plan *plan);
