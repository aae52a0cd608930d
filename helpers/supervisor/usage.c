#include "usage.h"
#include <dirent.h>
#include <limits.h>
#include <linux/openat2.h>
#include <sys/param.h>
#include <sys/vfs.h>

/* About the most that a process can fill, so that we look again before it is far past its limit. */
enum { FASTEST_KB_PER_MS = 2048, SHORTEST_WAIT_MS = 10 };

static DIR *processes;
static struct list folder_paths;
static int folders[3 + MAX_MOUNTS];

/* No link is followed, so a scratch folder that has been redirected since its check is found out.
 */
static int open_in_jail(int root, const char *path, int flags) {
    struct open_how how = {
        .flags = flags | O_DIRECTORY | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS};
    int fd = (int)syscall(SYS_openat2, root, path + 1, &how, sizeof how);
    must(fd >= 0, format("open the jail's %.400s", path));
    return fd;
}

/* The plugin has not run yet, so it cannot have put anything in the way. */
void watch_usage(const struct launch *launch) {
    int root = open(format("/proc/%d/root", launch->plugin), O_PATH | O_CLOEXEC);
    must(root >= 0, "look into the jail");
    processes = fdopendir(open_in_jail(root, "/proc", O_RDONLY));
    must(processes != NULL, "look into the jail");
    folder_paths = launch->config.lists[CAPPED_FOLDERS];
    for (size_t i = 0; i < folder_paths.count; i++)
        folders[i] = open_in_jail(root, folder_paths.items[i], O_PATH);
    close(root);
}

/* The name of a process is in there too, but can hold no line break. */
static long field(const char *text, const char *name) {
    const char *line = strstr(text, name);
    return line ? strtol(line + strlen(name), NULL, 10) : 0;
}

/* Not the pages of files, which the kernel can drop. -1 for a thread that has ended. */
static long used_kb(int folder, const char *thread) {
    char path[NAME_MAX + sizeof "/status"];
    snprintf(path, sizeof path, "%s/status", thread);
    const char *status = read_text(folder, path);
    if (!status || !strstr(status, "\nRssAnon:"))
        return -1;
    return field(status, "\nRssAnon:") + field(status, "\nRssShmem:") + field(status, "\nVmSwap:");
}

/* A process lives on when its first thread has ended, and then another one tells. */
static long process_kb(const char *pid) {
    long kb = used_kb(dirfd(processes), pid);
    if (kb >= 0)
        return kb;
    char path[NAME_MAX + sizeof "/task"];
    snprintf(path, sizeof path, "%s/task", pid);
    DIR *threads = fdopendir(openat(dirfd(processes), path, O_RDONLY | O_CLOEXEC));
    if (!threads)
        return 0;
    for (struct dirent *entry; kb < 0 && (entry = readdir(threads));)
        kb = used_kb(dirfd(threads), entry->d_name);
    closedir(threads);
    return kb;
}

bool is_over_memory(long limit_mb, int *look_again_ms) {
    long most_kb = 0;
    rewinddir(processes);
    for (struct dirent *entry; (entry = readdir(processes));) {
        long kb = strtol(entry->d_name, NULL, 10) > 1 ? process_kb(entry->d_name) : 0;
        most_kb = MAX(most_kb, kb);
    }
    long room_kb = limit_mb * 1024 - most_kb;
    *look_again_ms = (int)MAX(SHORTEST_WAIT_MS, MIN(TICK_MS, room_kb / FASTEST_KB_PER_MS));
    return room_kb < 0;
}

/* The smallest write may take a whole block, and one through mmap(2) is only in write_bytes. */
long long bytes_written(void) {
    enum { BLOCK = 4096 };
    long long bytes = 0;
    rewinddir(processes);
    for (struct dirent *entry; (entry = readdir(processes));) {
        char path[NAME_MAX + sizeof "/io"];
        snprintf(path, sizeof path, "%s/io", entry->d_name);
        const char *counts = strtol(path, NULL, 10) > 1 ? read_text(dirfd(processes), path) : NULL;
        if (counts)
            bytes += field(counts, "\nwchar:") + BLOCK * field(counts, "\nsyscw:") +
                field(counts, "\nwrite_bytes:");
    }
    return bytes;
}

const char *full_folder(void) {
    for (size_t i = 0; i < folder_paths.count; i++) {
        struct statfs space;
        if (fstatfs(folders[i], &space) == 0 && space.f_bavail == 0)
            return folder_paths.items[i];
    }
    return NULL;
}

int capped_folder(const char *path) {
    for (size_t i = 0; i < folder_paths.count; i++)
        if (same(path, folder_paths.items[i]))
            return folders[i];
    return -1;
}
