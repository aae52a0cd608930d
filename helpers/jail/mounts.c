#include "mounts.h"

void add_mount(struct mounts *mounts, struct mount mount) {
    if (mounts->count == MAX_MOUNTS)
        refuse("too many mounts; shorten the manifest");
    mounts->items[mounts->count++] = mount;
}

bool is_workspace(const struct mount *mount) {
    return mount->kind == MOUNT_WORKSPACE || mount->kind == MOUNT_RO_WORKSPACE ||
        mount->kind == MOUNT_SOCKET;
}

bool within(const char *path, const char *folder) {
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

bool overlap(const char *one, const char *other) {
    return within(one, other) || within(other, one);
}

bool is_mount(int folder, const char *name) {
    struct statx found;
    return statx(folder, name, AT_SYMLINK_NOFOLLOW, 0, &found) == 0 &&
        (found.stx_attributes & STATX_ATTR_MOUNT_ROOT);
}
