/* The paths that a manifest names. */
#include "helpers.h"
#include <linux/openat2.h>

const char *plain_path(const struct setting *at, char *path) {
    static const char *const odd[] = {"*//*", "*/./*", "*/../*", "*:*", NULL};
    size_t length = strlen(path);
    if (length > 1 && path[length - 1] == '/')
        path[length - 1] = '\0';
    const char *with_slash = format("%s/", path); /* so that the last step is like the others */
    if (path[0] != '/' || same(path, "/") || matches(with_slash, odd, 0))
        refuse("%s: '%.200s' is not a plain path; give it in full, below /, without '.', '..' or "
               "':'",
            at->place, path);
    return path;
}

bool within(const char *path, const char *folder) {
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

bool overlap(const char *one, const char *other) {
    return within(one, other) || within(other, one);
}

int open_workspace(const struct mount *workspace, const char *profile) {
    const char *path = workspace->source;
    struct open_how how = {.flags = O_PATH, .resolve = RESOLVE_NO_SYMLINKS};
    int fd = (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how);
    if (fd >= 0)
        return fd;
    if (errno == EACCES)
        refuse(LACKS_ACCESS, profile, path);
    if (errno == ELOOP)
        refuse("cannot open %.400s: %m; name a path that has no link in it", path);
    if (errno == ENOENT)
        refuse("%s: cannot open %.400s: %m; make it, or name another", workspace->place, path);
    refuse("cannot open %.400s: %m; name another", path);
}

bool is_mount(int folder, const char *name) {
    struct statx found;
    return statx(folder, name, AT_SYMLINK_NOFOLLOW, 0, &found) == 0 &&
        (found.stx_attributes & STATX_ATTR_MOUNT_ROOT);
}
