/* What the jail uses, as seen through its own /proc and its capped folders. */
#include "supervisor.h"
#include <dirent.h>
#include <sys/param.h>
#include <sys/vfs.h>

/* About the most that a process can fill, so that we look again before it is far past its limit. */
enum { FASTEST_KB_PER_MS = 2048, SHORTEST_WAIT_MS = 10 };

static DIR *processes;
static struct list folder_paths;
static int folders[3 + MAX_MOUNTS];

static int open_in_jail(pid_t plugin, const char *path, int flags) {
    int fd = open(format("/proc/%d/root%s", plugin, path), flags | O_DIRECTORY | O_CLOEXEC);
    must(fd >= 0, "look into the jail");
    return fd;
}

static void watch_folder(pid_t plugin, const char *path) {
    folders[folder_paths.count] = open_in_jail(plugin, path, O_PATH);
    append(&folder_paths, path);
}

/* The plugin has not run yet, so it cannot have put anything in the way. */
void watch_usage(pid_t plugin, const struct brief *brief) {
    processes = fdopendir(open_in_jail(plugin, "/proc", O_RDONLY));
    must(processes != NULL, "look into the jail");
    watch_folder(plugin, "/tmp");
    watch_folder(plugin, "/dev/shm");
    if (!brief->manifest.keeps_state)
        watch_folder(plugin, JAIL_HOME);
    for (size_t i = 0; i < brief->scratch.count; i++)
        watch_folder(plugin, brief->scratch.items[i].path);
}

/* The name of a process is in there too, but can hold no line break. */
static long field_kb(const char *status, const char *field) {
    const char *line = strstr(status, field);
    return line ? strtol(line + strlen(field), NULL, 10) : 0;
}

/* Not the pages of files, which the kernel can drop. */
static long used_kb(const char *pid) {
    char path[sizeof((struct dirent *)0)->d_name + sizeof "/status"];
    snprintf(path, sizeof path, "%s/status", pid);
    const char *status = read_text(dirfd(processes), path);
    if (!status)
        return 0;
    return field_kb(status, "\nRssAnon:") + field_kb(status, "\nRssShmem:") +
        field_kb(status, "\nVmSwap:");
}

bool is_over_memory(long limit_mb, int *look_again_ms) {
    long most_kb = 0;
    rewinddir(processes);
    for (struct dirent *entry; (entry = readdir(processes));) {
        long kb = strtol(entry->d_name, NULL, 10) > 1 ? used_kb(entry->d_name) : 0;
        most_kb = MAX(most_kb, kb);
    }
    long room_kb = limit_mb * 1024 - most_kb;
    *look_again_ms = (int)MAX(SHORTEST_WAIT_MS, MIN(TICK_MS, room_kb / FASTEST_KB_PER_MS));
    return room_kb < 0;
}

const char *full_folder(void) {
    for (size_t i = 0; i < folder_paths.count; i++) {
        struct statfs space;
        if (fstatfs(folders[i], &space) == 0 && space.f_bavail == 0)
            return folder_paths.items[i];
    }
    return NULL;
}
