/* The last steps of a start-up. The jail is built, and the plugin's process waits for the word. */
#include "supervisor.h"
#include <linux/mount.h>
#include <sched.h>

/* An install puts the manifest in place before the files. So if the manifest is still the one that
 * the launch began with, or there is still none, the mounted files are those that it was for. */
void confirm_manifest(const struct launch *launch) {
    const char *path = launch->brief.manifest.path;
    int opened_fd = launch->handles.manifest;
    struct stat named, opened;
    bool exists = lstat(path, &named) == 0;
    must(exists || errno == ENOENT, "examine the manifest");
    bool is_unchanged = !exists;
    if (opened_fd >= 0) {
        must(fstat(opened_fd, &opened) == 0, "examine the manifest");
        is_unchanged = exists && named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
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
bool needs_sealing(const struct manifest *manifest, long landlock) {
    for (size_t i = 0; i < manifest->workspaces.count; i++)
        if (is_read_only(&manifest->workspaces.items[i]))
            return true;
    return !landlock;
}

static void set_on_all_below(const char *path, uint64_t attributes) {
    struct mount_attr change = {.attr_set = attributes, .propagation = MS_PRIVATE};
    if (syscall(SYS_mount_setattr, AT_FDCWD, path, AT_RECURSIVE, &change, sizeof change) != 0)
        refuse(
            "cannot keep later mounts out of %.400s: %m; see DIAGNOSTICS in mcp-launcher(1)", path);
}

/* bwrap makes read-only only what is mounted when it looks. Whatever the host mounts there later
 * would appear in the jail, writable. Our uid made the jail's user namespace, so we may enter it.
 */
void seal_mounts(const struct manifest *manifest, long landlock, pid_t plugin) {
    int jail = (int)syscall(SYS_pidfd_open, plugin, 0);
    must(jail >= 0 && setns(jail, CLONE_NEWUSER | CLONE_NEWNS) == 0, "enter the jail");
    if (!landlock) {
        set_on_all_below("/", 0);
        set_on_all_below("/usr", MOUNT_ATTR_RDONLY);
    }
    for (size_t i = 0; i < manifest->workspaces.count; i++)
        if (is_read_only(&manifest->workspaces.items[i]))
            set_on_all_below(manifest->workspaces.items[i].path,
                MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV);
}
