/* The parts of the supervisor. Each file calls only those below it; main.c calls them all. */
#pragma once
#include "helpers.h"

enum { EXIT_TIMEOUT = 124, EXIT_NO_PLUGIN = 127 };

/* Why a sandbox ended. */
enum cause { ENDED_BY_ITSELF, CALLER_DIED, GRACE_RAN_OUT, TIMED_OUT, FIREWALL_LOST, CANNOT_WATCH };

struct ending {
    enum cause cause;
    int status;
    bool out_of_memory; /* the kernel killed it at its cgroup's limit */
};

/* ---- last-words.c ---- */

/* Logs the exit, and says on stderr what ended the plugin if that was our doing. */
void last_words(int log, const struct request *request, const long limits[], struct ending ending);

/* ---- orders.c ---- */

/* Tells the relay, the loader or the plan helper what it needs. The loader starts nothing without.
 */
void brief_relay(int fd, const struct request *request, const struct brief *brief);
void brief_loader(int fd, const struct request *request, const struct brief *brief,
    const struct handles *handles);
void brief_plan_helper(int fd, const struct request *request, const struct brief *brief);

/* ---- checks.c. Each returns or refuses. ---- */

void check_stdio(int fd);
void check_host(const struct request *request);

/* ---- inspect.c ---- */

/* Whether inspect_files() has anything to do. */
bool needs_inspection(const struct brief *brief);

/* Refuses unless the plugin's folder and runtime are root's alone, and its workspaces usable. */
void inspect_files(const struct request *request, const struct brief *brief);

/* ---- firewall.c ---- */

/* The family whose rules are not in force, or NULL. */
const char *unguarded_family(void);

/* ---- cgroup.c. Each takes the folder of all cgroups, or -1 on a host that has none. ---- */

/* Refuses a limit that this host cannot enforce. */
void limit_cgroup(int all_cgroups, const struct brief *brief);
bool cgroup_ran_out_of_memory(int all_cgroups);

/* Removes the empty cgroups of launchers that are gone, and our own. */
void sweep_cgroups(int all_cgroups);
void remove_own_cgroup(int all_cgroups);
