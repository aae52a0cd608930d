/* The sandbox's cgroup. The launcher made it, and named it by the pid that we now have. The folder
 * of all cgroups is -1 on a host that has none. */
#pragma once
#include "launch.h"

/* Refuses a limit that this host cannot enforce. */
void limit_cgroup(const struct launch *launch);
bool cgroup_ran_out_of_memory(int all_cgroups);
bool cgroup_ran_out_of_processes(int all_cgroups);

/* Removes the empty cgroups of launchers that are gone, and our own. */
void sweep_cgroups(int all_cgroups);
void remove_own_cgroup(int all_cgroups);
