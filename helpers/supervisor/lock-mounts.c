/* The last steps of a start-up. The jail is built, and the plugin's process waits for the word. */
#include "supervisor.h"
#include <linux/mount.h>
#include <sched.h>

enum { STOPS_TRUNCATION = 3 }; /* the first version of Landlock that does */

/* An editor, or cp, may write over the file instead of replacing it. */
static bool still_holds(int fd, const char *text) {
    static char now[MAX_MANIFEST + 1];
    ssize_t size = pread(fd, now, sizeof now, 0);
    return size == (ssize_t)strlen(text) && memcmp(now, text, size) == 0;
}

/* An install puts the manifest in place before the files, and a removal takes it away after them.
 * So if the manifest is still the one that the launch began with, or there is still none although
 * the files are there, the mounted files are those that it was for. */
void confirm_manifest(const struct launch *launch) {
    const char *path = launch->brief.manifest.path;
    int opened_fd = launch->handles.manifest;
    struct stat named, opened, files;
    bool exists = lstat(path, &named) == 0;
    must(exists || errno == ENOENT, "examine the manifest");
    bool is_unchanged = !exists && stat(launch->brief.files, &files) == 0;
    if (opened_fd >= 0) {
        must(fstat(opened_fd, &opened) == 0, "examine the manifest");
        is_unchanged = exists && named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
        is_unchanged = is_unchanged && still_holds(opened_fd, launch->brief.manifest.text);
        close(opened_fd);
    }
    if (!is_unchanged)
        refuse("%s has just changed; launch the plugin again", path);
}

static bool is_read_only(const struct mount *workspace) {
    return workspace->kind != MOUNT_WORKSPACE;
}

/* Landlock lets nothing be written below /usr or /app, but it cannot take a place out of /tmp, nor
 * tell two mounts of one folder apart. */
bool needs_sealing(const struct brief *brief, long landlock) {
    for (size_t i = 0; i < brief->workspaces.count; i++)
        if (is_read_only(&brief->workspaces.items[i]))
            return true;
    return brief->protected.count > 0 || landlock < STOPS_TRUNCATION;
}

static void set_on_all_below(const char *path, uint64_t attributes) {
    struct mount_attr change = {.attr_set = attributes, .propagation = MS_PRIVATE};
    if (syscall(SYS_mount_setattr, AT_FDCWD, path, AT_RECURSIVE, &change, sizeof change) != 0)
        refuse(
            "cannot keep later mounts out of %.400s: %m; see DIAGNOSTICS in mcp-launcher(1)", path);
}

/* Its mount point lay where another launch of the plugin could have swapped it for a link. */
static void confirm_protected(const struct mount *folder) {
    struct statx found;
    bool is_mounted = statx(AT_FDCWD, folder->path, AT_SYMLINK_NOFOLLOW, STATX_TYPE, &found) == 0 &&
        S_ISDIR(found.stx_mode) && (found.stx_attributes & STATX_ATTR_MOUNT_ROOT);
    if (!is_mounted)
        refuse("%s: %.400s changed while it was being protected; check it, then launch again",
            folder->place, folder->path);
    set_on_all_below(folder->path, MOUNT_ATTR_RDONLY | MOUNT_ATTR_NODEV | MOUNT_ATTR_NOSUID);
}

/* bwrap makes read-only only what is mounted when it looks. Whatever the host mounts there later
 * would appear in the jail, writable. Our uid made the jail's user namespace, so we may enter it.
 */
void seal_mounts(const struct brief *brief, long landlock, pid_t plugin) {
    int jail = open_pidfd(plugin);
    must(jail >= 0 && setns(jail, CLONE_NEWUSER | CLONE_NEWNS) == 0, "enter the jail");
    /* A later mount on a workspace would also cover the folders that are protected in it. */
    if (landlock < STOPS_TRUNCATION || brief->protected.count > 0)
        set_on_all_below("/", 0);
    if (landlock < STOPS_TRUNCATION)
        set_on_all_below("/usr", MOUNT_ATTR_RDONLY);
    for (size_t i = 0; i < brief->protected.count; i++)
        confirm_protected(&brief->protected.items[i]);
    for (size_t i = 0; i < brief->workspaces.count; i++)
        if (is_read_only(&brief->workspaces.items[i]))
            set_on_all_below(brief->workspaces.items[i].path,
                MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV);
}
