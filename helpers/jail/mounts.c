#include "mounts.h"

void add_mount(struct mounts *mounts, struct mount mount) {
    if (mounts->count == MAX_MOUNTS)
        refuse("bad-manifest", "too many mounts; shorten the manifest");
    mounts->items[mounts->count++] = mount;
}

bool is_workspace(const struct mount *mount) {
    return mount->kind == MOUNT_WORKSPACE || mount->kind == MOUNT_RO_WORKSPACE ||
        mount->kind == MOUNT_SOCKET;
}

bool is_left_to_supervisor(const struct mount *mount) {
    return mount->kind == MOUNT_PROTECTED || mount->kind == MOUNT_PINNED ||
        mount->kind == MOUNT_HOME_LINK;
}

const char *path_for_bwrap(const struct mount *mount) {
    return mount->landing ? mount->landing : mount->path;
}

bool within(const char *path, const char *folder) {
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

bool is_below(const char *path, const char *folder) {
    return within(path, folder) && !same(path, folder);
}

bool overlap(const char *one, const char *other) {
    return within(one, other) || within(other, one);
}

const char *folder_of(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? format("%.*s", (int)(slash - path), path) : "";
}

const char *path_from(const char *folder, const char *path) {
    const char *reached = path[0] == '/' ? "" : folder;
    char *rest = format("%s", path);
    for (const char *step; (step = strsep(&rest, "/"));)
        if (same(step, ".."))
            reached = folder_of(reached);
        else if (!same(step, ".") && !same(step, ""))
            reached = format("%s/%s", reached, step);
    return reached;
}

const char *mount_point(const struct mount *share, bool is_narrowed) {
    if (share->is_per_instance)
        return format("/narrowed:%s/::", share->source);
    return is_narrowed ? format("/narrowed:%s/:", share->source) : share->source;
}

bool is_mount(int folder, const char *name) {
    struct statx found;
    return statx(folder, name, AT_SYMLINK_NOFOLLOW, 0, &found) == 0 &&
        (found.stx_attributes & STATX_ATTR_MOUNT_ROOT);
}
