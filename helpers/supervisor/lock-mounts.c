#include "lock-mounts.h"
#include <linux/mount.h>
#include <sched.h>

bool has_mounts_to_lock(const struct launch *launch) {
    return launch->config.bars_later_mounts || launch->config.lists[READ_ONLY_PATHS].count > 0;
}

static void set_on_all_below(const char *path, uint64_t attributes) {
    struct mount_attr change = {.attr_set = attributes, .propagation = MS_PRIVATE};
    if (syscall(SYS_mount_setattr, AT_FDCWD, path, AT_RECURSIVE, &change, sizeof change) != 0)
        refuse(
            "cannot keep later mounts out of %.400s: %m; see DIAGNOSTICS in mcp-launcher(1)", path);
}

/* Its mount point lay where another launch of the plugin could have swapped it for a link. */
static void confirm_protected(const char *path, const char *line) {
    struct statx found;
    bool is_mounted = statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_TYPE, &found) == 0 &&
        S_ISDIR(found.stx_mode) && (found.stx_attributes & STATX_ATTR_MOUNT_ROOT);
    if (!is_mounted)
        refuse("%s: %.400s changed while it was being protected; check it, then launch again", line,
            path);
    set_on_all_below(path, MOUNT_ATTR_RDONLY | MOUNT_ATTR_NODEV | MOUNT_ATTR_NOSUID);
}

/* Our uid made the jail's user namespace, so we may enter it. */
void lock_mounts(const struct launch *launch) {
    const struct list *lists = launch->config.lists;
    int jail = open_pidfd(launch->plugin);
    must(jail >= 0 && setns(jail, CLONE_NEWUSER | CLONE_NEWNS) == 0, "enter the jail");
    if (launch->config.bars_later_mounts)
        set_on_all_below("/", 0);
    for (size_t i = 0; i < lists[PROTECTED_PATHS].count; i++)
        confirm_protected(lists[PROTECTED_PATHS].items[i], lists[PROTECTED_LINES].items[i]);
    for (size_t i = 0; i < lists[READ_ONLY_PATHS].count; i++)
        set_on_all_below(lists[READ_ONLY_PATHS].items[i],
            MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV);
}
