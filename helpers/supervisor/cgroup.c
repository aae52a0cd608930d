/* The sandbox's cgroup. The launcher made it, and named it by the pid that we now have. */
#include "supervisor.h"
#include <dirent.h>
#include <signal.h>

static const char *own_file(const char *file) {
    return format("%d/%s", getpid(), file);
}

static void set(int all_cgroups, enum limit limit, const char *file, const char *value) {
    int fd = openat(all_cgroups, own_file(file), O_WRONLY | O_CLOEXEC);
    if (fd < 0 || write(fd, value, strlen(value)) < 0)
        refuse("this host cannot enforce %s; see mcp-admin(8)", LIMITS[limit].key);
    close(fd);
}

/* io.max takes one whole disk at a time, and the root cgroup's io.stat lists them. */
static void limit_disks(int all_cgroups, enum limit limit, const char *rate) {
    char *disks = read_text(AT_FDCWD, "/sys/fs/cgroup/io.stat");
    if (!disks || disks[0] == '\0')
        refuse("this host cannot enforce %s; see mcp-admin(8)", LIMITS[limit].key);
    for (char *line = strtok(disks, "\n"); line; line = strtok(NULL, "\n"))
        set(all_cgroups, limit, "io.max", format("%.*s %s", (int)strcspn(line, " "), line, rate));
}

static void limit_memory(int all_cgroups, long megabytes) {
    set(all_cgroups, MEMORY_MB, "memory.max", format("%ldM", megabytes));
    set(all_cgroups, MEMORY_MB, "memory.oom.group", "1"); /* never half a server */
    struct stat file;
    bool kernel_lacks_swap =
        fstatat(all_cgroups, own_file("memory.swap.max"), &file, 0) != 0 && errno == ENOENT;
    if (!kernel_lacks_swap)
        set(all_cgroups, MEMORY_MB, "memory.swap.max", "0");
}

/* With no cgroup, rlimits stand in for the first two, and the rest are refused, never ignored. */
void limit_cgroup(int all_cgroups, const struct brief *brief) {
    const long *limits = brief->limits;
    /* bwrap, the loader, a command's parent, and the relay with its threads, are not the plugin's
     * to count. */
    long our_tasks = (brief->command ? 3 : 2) +
        (brief->manifest.uses_relay ? relay_tasks(read_hosts(&brief->manifest, NULL)) : 0);
    if (all_cgroups >= 0) {
        set(all_cgroups, PROCESSES, "pids.max", format("%ld", limits[PROCESSES] + our_tasks));
        limit_memory(all_cgroups, limits[MEMORY_MB]);
    }
    if (limits[CPU_PERCENT])
        set(all_cgroups, CPU_PERCENT, "cpu.max", format("%ld000 100000", limits[CPU_PERCENT]));
    if (limits[IO_READ_MBPS])
        limit_disks(all_cgroups, IO_READ_MBPS, format("rbps=%ld000000", limits[IO_READ_MBPS]));
    if (limits[IO_WRITE_MBPS])
        limit_disks(all_cgroups, IO_WRITE_MBPS, format("wbps=%ld000000", limits[IO_WRITE_MBPS]));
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
