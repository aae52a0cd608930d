/* The parts of the supervisor. Each file calls only those below it; main.c calls them all. */
#pragma once
#include "helpers.h"
#include "hosts.h"

enum { EXIT_TIMEOUT = 124, EXIT_NO_PLUGIN = 127 };
enum { GRACE_MS = 2000, TICK_MS = 500, STALL_SECONDS = 10 };

/* All that the supervisor knows of its one launch. */
struct launch {
    struct request request;
    struct handles handles;
    struct brief brief;
    struct probe probes[FAMILIES];
    int audit_log;
    int sandbox_fd, caller_fd, signals_fd; /* caller_fd is -1 if it cannot be watched */
    int plugin_fd;                         /* a pidfd, once it has started */
    pid_t task;                            /* a child of ours that is at work, or 0 */
    bool started;
};

/* Why a sandbox ended. */
enum cause {
    ENDED_BY_ITSELF,
    CALLER_DIED,
    GRACE_RAN_OUT,
    TIMED_OUT,
    OUT_OF_MEMORY,
    FIREWALL_LOST,
    CANNOT_WATCH
};

struct ending {
    enum cause cause;
    int status;
    enum limit complained_of; /* what its stderr points to, or LIMIT_COUNT */
};

/* A plugin that has the Internet gets none of the host's Unix sockets, on any kernel. */
static inline bool is_kept_from_host(const struct profile *profile) {
    return profile->uid == UID_EXTERNAL;
}

/* ---- start-up.c ---- */

/* Returns once the plugin, or for a dry run the plan helper, has been let go. Otherwise refuses. */
void start_up(struct launch *launch);

/* Ends the sandbox, and refuses with what it has said. */
_Noreturn void refuse_as_reported(struct launch *launch);

/* ---- last-words.c ---- */

/* Logs the exit, and says on stderr what ended the plugin if that was our doing. */
void last_words(const struct launch *launch, struct ending ending);

/* ---- orders.c. Each tells a program in the sandbox what it needs. ---- */

void brief_relay(const struct launch *launch);
void brief_loader(const struct launch *launch, long landlock);
void brief_helper(const struct launch *launch); /* the outfitter, or the plan helper */

/* ---- door.c ---- */

/* Returns the relay's end of a socket to the doorman. */
int open_door(const struct launch *launch, const struct hosts *hosts);
void close_door(void);

/* ---- stderr.c ---- */

/* Adds a line of ours to the plugin's stderr, so that a client that never reads cannot hold us up.
 */
void warn(const struct launch *launch, const char *line);

/* The descriptor to wait on, or -1 while the logger has it; and what to do when it has bytes. */
int unattended_stderr(const struct launch *launch);
void attend_to_stderr(const struct launch *launch);

/* Returns the limit that the plugin's last errors point to, or LIMIT_COUNT. */
enum limit finish_stderr(const struct launch *launch);

/* ---- landlock.c ---- */

/* The kernel's version of it, or 0 if it has none that we can use. */
long landlock_version(void);
void choose_landlock(struct orders *orders, long version, const struct launch *launch);
struct list writable_places(const struct brief *brief);

/* ---- seal.c. The last steps, once the jail is built and its plugin waits for the word. ---- */

void confirm_manifest(const struct launch *launch);
bool needs_sealing(const struct brief *brief, long landlock);
void seal_mounts(const struct brief *brief, long landlock, pid_t plugin);

/* ---- rlimits.c ---- */

void limit_process(pid_t plugin, const struct brief *brief, bool has_cgroup);

/* ---- usage.c. What the jail uses, as seen from outside. ---- */

void watch_usage(pid_t plugin, const struct brief *brief);

/* Whether a process is over the limit; if not, how soon one could be. */
bool is_over_memory(long limit_mb, int *look_again_ms);

/* The path of a capped folder that is full, or NULL. */
const char *full_folder(void);

/* ---- stall.c ---- */

/* A number that changes for as long as the start-up is getting anywhere. */
long long work_done(const struct launch *launch);
_Noreturn void refuse_stalled(const struct launch *launch);

/* ---- checks.c. Each returns or refuses. ---- */

void check_stdio(int fd);
void check_host(const struct request *request);
void check_profile(const struct brief *brief, const char *profile);
void check_caller(const struct brief *brief, uid_t caller);

/* ---- workspaces.c. Each returns or refuses. ---- */

void check_placement(const struct request *request, const struct brief *brief);
void check_access(const struct mount *bind, const char *profile);

/* ---- inspect.c ---- */

/* Whether inspect_files() has anything to do. */
bool needs_inspection(const struct request *request, const struct brief *brief);

/* Refuses unless the plugin's folder and runtime are root's alone. */
void inspect_files(const struct request *request, const struct brief *brief);

/* ---- store.c. The versions that `mcp-admin add` has installed. ---- */

/* Whether no user but root could reach these files of a plugin, whoever owns them. */
bool is_out_of_reach(const char *files);

/* Empty if it is not known. It holds nothing that JSON must escape. */
const char *version_of(const char *files);

/* ---- firewall.c ---- */

/* Opens the probes, and refuses unless our rules are in force. */
void require_firewall(struct probe probes[FAMILIES]);
bool firewall_is_lost(struct probe probes[FAMILIES]);

/* ---- cgroup.c. Each takes the folder of all cgroups, or -1 on a host that has none. ---- */

/* Refuses a limit that this host cannot enforce. */
void limit_cgroup(int all_cgroups, const struct brief *brief);
bool cgroup_ran_out_of_memory(int all_cgroups);
bool cgroup_ran_out_of_processes(int all_cgroups);

/* Removes the empty cgroups of launchers that are gone, and our own. */
void sweep_cgroups(int all_cgroups);
void remove_own_cgroup(int all_cgroups);

/* ---- children.c ---- */

int open_pidfd(pid_t pid);

/* In a new child of ours: gives up the caller's uid, and all descriptors above stderr. */
void become_profile(void);

/* Kills all that is left, and returns the sandbox's status as a shell would give it. */
int end_sandbox(struct launch *launch);
