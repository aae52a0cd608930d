#include "cgroup.h"
#include <dirent.h>
#include <signal.h>

static const char *own_file(const char *file) {
    return format("%d/%s", getpid(), file);
}

static _Noreturn void cannot_enforce(const struct launch *launch, enum limit limit) {
    refuse("no-cgroup", "this host cannot enforce %s; see mcp-admin(8)",
        launch->config.limits[limit].key);
}

static void set(
    const struct launch *launch, enum limit limit, const char *file, const char *value) {
    int fd = openat(launch->handles.all_cgroups, own_file(file), O_WRONLY | O_CLOEXEC);
    if (fd < 0 || write(fd, value, strlen(value)) < 0)
        cannot_enforce(launch, limit);
    close(fd);
}

/* io.max takes one whole disk at a time, and the root cgroup's io.stat lists them. */
static void limit_disks(const struct launch *launch, enum limit limit, const char *way) {
    char *disks = read_text(AT_FDCWD, "/sys/fs/cgroup/io.stat");
    if (!disks || disks[0] == '\0')
        cannot_enforce(launch, limit);
    const char *rate = format("%s=%ld000000", way, limit_of(launch, limit));
    for (char *line = strtok(disks, "\n"); line; line = strtok(NULL, "\n"))
        set(launch, limit, "io.max", format("%.*s %s", (int)strcspn(line, " "), line, rate));
}

static void limit_memory(const struct launch *launch) {
    set(launch, MEMORY_MB, "memory.max", format("%ldM", limit_of(launch, MEMORY_MB)));
    set(launch, MEMORY_MB, "memory.oom.group", "1"); /* never half a server */
    struct stat file;
    int found = fstatat(launch->handles.all_cgroups, own_file("memory.swap.max"), &file, 0);
    bool kernel_lacks_swap = found != 0 && errno == ENOENT;
    if (!kernel_lacks_swap)
        set(launch, MEMORY_MB, "memory.swap.max", "0");
}

/* With no cgroup, rlimits stand in for the first two, and the rest are refused, never ignored. */
void limit_cgroup(const struct launch *launch) {
    long ours = launch->config.tasks_in_jail + launch->config.tasks_outside;
    if (launch->request.has_cgroup) {
        set(launch, PROCESSES, "pids.max", format("%ld", limit_of(launch, PROCESSES) + ours));
        limit_memory(launch);
    }
    if (limit_of(launch, CPU_PERCENT))
        set(launch, CPU_PERCENT, "cpu.max", format("%ld000 100000", limit_of(launch, CPU_PERCENT)));
    if (limit_of(launch, IO_READ_MBPS))
        limit_disks(launch, IO_READ_MBPS, "rbps");
    if (limit_of(launch, IO_WRITE_MBPS))
        limit_disks(launch, IO_WRITE_MBPS, "wbps");
}

static bool has_happened(int all_cgroups, const char *file, const char *counter) {
    const char *events = read_text(all_cgroups, own_file(file));
    const char *line = events ? strstr(events, counter) : NULL;
    return line && strtol(line + strlen(counter), NULL, 10) > 0;
}

bool cgroup_ran_out_of_memory(int all_cgroups) {
    return has_happened(all_cgroups, "memory.events", "oom_kill ");
}

bool cgroup_ran_out_of_processes(int all_cgroups) {
    return has_happened(all_cgroups, "pids.events", "max ");
}

static bool is_gone(pid_t launcher) {
    return kill(launcher, 0) != 0 && errno == ESRCH;
}

void sweep_cgroups(int all_cgroups) {
    if (all_cgroups < 0)
        return;
    DIR *folder = fdopendir(openat(all_cgroups, ".", O_RDONLY | O_CLOEXEC));
    if (!folder)
        return;
    for (struct dirent *entry; (entry = readdir(folder));) {
        pid_t launcher = (pid_t)strtol(entry->d_name, NULL, 10);
        if (launcher > 0 && is_gone(launcher))
            unlinkat(all_cgroups, entry->d_name, AT_REMOVEDIR);
    }
    closedir(folder);
}

void remove_own_cgroup(int all_cgroups) {
    unlinkat(all_cgroups, format("%d", getpid()), AT_REMOVEDIR);
}
