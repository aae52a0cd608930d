#include "lock-mounts.h"
#include <linux/mount.h>
#include <linux/openat2.h>

bool has_mounts_to_lock(const struct launch *launch) {
    const struct list *lists = launch->config.lists;
    return launch->config.bars_later_mounts || lists[READ_ONLY_PATHS].count > 0 ||
        lists[MOVED_TO].count > 0 || lists[PINNED_PATHS].count > 0;
}

static void set_on_all_below(const char *path, uint64_t attributes) {
    struct mount_attr change = {.attr_set = attributes, .propagation = MS_PRIVATE};
    if (syscall(SYS_mount_setattr, AT_FDCWD, path, AT_RECURSIVE, &change, sizeof change) != 0)
        refuse("system-error",
            "cannot keep later mounts out of %.400s: %m; see DIAGNOSTICS in mcp-launcher(1)", path);
}

/* Another launch of the plugin may be changing these paths, so no link is followed. */
static int open_place(const char *path) {
    struct open_how how = {.flags = O_PATH | O_NOFOLLOW, .resolve = RESOLVE_NO_SYMLINKS};
    return (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how);
}

static bool attach(int mount, int place) {
    const int by_descriptors = MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH;
    bool is_attached = syscall(SYS_move_mount, mount, "", place, "", by_descriptors) == 0;
    return is_attached && close(mount) == 0 && close(place) == 0;
}

static void move_into_project(const char *landing, const char *path) {
    int mount = open_place(landing), place = open_place(path);
    if (mount < 0 || place < 0 || !attach(mount, place))
        refuse("bad-folder", "cannot mount %.400s in the project: %m; check it, then launch again",
            path);
}

/* The kernel lets nobody in the jail rename or remove a mount point. */
static bool mount_on_itself(const char *path, bool is_read_only) {
    const int all_of_it = AT_EMPTY_PATH | AT_RECURSIVE;
    struct mount_attr change = {.attr_set = is_read_only ? MOUNT_ATTR_RDONLY : 0};
    int place = open_place(path);
    int copy = place < 0 ? -1 : (int)syscall(SYS_open_tree, place, "", OPEN_TREE_CLONE | all_of_it);
    if (copy < 0 || syscall(SYS_mount_setattr, copy, "", all_of_it, &change, sizeof change) != 0)
        return false;
    return attach(copy, place);
}

static bool is_pinned(const char *path, const char *inode) {
    struct statx found;
    int place = open_place(path);
    if (place < 0 || statx(place, "", AT_EMPTY_PATH, STATX_INO, &found) != 0 || close(place) != 0)
        return false;
    bool is_mount_point = found.stx_attributes & STATX_ATTR_MOUNT_ROOT;
    return is_mount_point && found.stx_ino == strtoull(inode, NULL, 10);
}

static void pin(const struct list lists[], size_t which) {
    const char *path = lists[PINNED_PATHS].items[which], *line = lists[PINNED_LINES].items[which];
    bool is_mounted = mount_on_itself(path, contains(&lists[PROTECTED_PATHS], path));
    if (!is_mounted && errno != ENOENT && errno != ELOOP && errno != ENOTDIR)
        refuse("system-error", "%s: cannot protect %.400s: %m; see DIAGNOSTICS in mcp-launcher(1)",
            line, path);
    if (!is_mounted || !is_pinned(path, lists[PINNED_INODES].items[which]))
        refuse("try-again",
            "%s: %.400s changed while it was being protected; check it, then launch again", line,
            path);
}

void lock_mounts(const struct launch *launch) {
    const struct list *lists = launch->config.lists;
    if (launch->config.bars_later_mounts)
        set_on_all_below("/", 0);
    for (size_t i = 0; i < lists[READ_ONLY_PATHS].count; i++)
        set_on_all_below(lists[READ_ONLY_PATHS].items[i],
            MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV);
    for (size_t i = 0; i < lists[MOVED_TO].count; i++)
        move_into_project(lists[MOVED_FROM].items[i], lists[MOVED_TO].items[i]);
    for (size_t i = 0; i < lists[PINNED_PATHS].count; i++)
        pin(lists, i);
}
