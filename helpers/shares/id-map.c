#include "id-map.h"
#include "lib/support.h"
#include <linux/mount.h>
#include <linux/openat2.h>
#include <sched.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/wait.h>

static bool is_root_or_profile(uid_t uid) {
    for (size_t i = 0; i < COUNT(PROFILES); i++)
        if (uid == PROFILES[i].uid)
            return true;
    return uid == 0;
}

/* An inode's number is used again, and on other volumes, so its time of birth counts too. */
uint64_t identity_of(int folder, const char *name) {
    struct statx found = {0};
    int flags = AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW;
    must(statx(folder, name, flags, STATX_INO | STATX_BTIME, &found) == 0, "examine a share");
    return hash(found.stx_ino, format("%lld.%u", found.stx_btime.tv_sec, found.stx_btime.tv_nsec));
}

struct shared_folder open_shared_folder(const struct wanted_mount *wanted) {
    struct open_how how = {.flags = O_PATH | O_DIRECTORY, .resolve = RESOLVE_NO_SYMLINKS};
    const char *place = wanted->line->place, *path = wanted->folder;
    struct stat found;
    int fd = (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how);
    if (fd < 0 && errno == ELOOP)
        refuse("bad-folder", "%s: %.400s has a link in it; name what that leads to", place, path);
    if (fd < 0 && errno == ENOTDIR)
        refuse("bad-folder",
            "%s: cannot share %.400s: %m; name a folder, or with ro-share a plain file", place,
            path);
    if (fd < 0 || fstat(fd, &found) != 0)
        refuse(
            "bad-folder", "%s: cannot share %.400s: %m; name a folder that is there", place, path);
    return (struct shared_folder){
        path, .fd = fd, .owner = found.st_uid, .identity = identity_of(fd, "")};
}

void check_may_share(
    const struct manifest *manifest, const struct wanted_mount *wanted, uid_t owner) {
    const char *place = wanted->line->place, *path = wanted->folder;
    struct stat file;
    bool is_single_file = !same(path, wanted->line->source);
    if (is_single_file && lstat(wanted->line->source, &file) == 0 && file.st_uid != owner)
        refuse("bad-folder",
            "%s: %.400s and its folder have different owners; move it, or use ro-bind for it",
            place, wanted->line->source);
    if (is_root_or_profile(owner))
        refuse("bad-folder",
            "%s: %.400s belongs to root or to a profile; if you meant that very folder, use "
            "bind or ro-bind for it",
            place, path);
    if (!is_caller(manifest, owner))
        refuse("bad-folder",
            "%s: %.400s belongs to uid %u, who is not among its callers; if they agree, add them",
            place, path, owner);
}

static bool write_map(pid_t holder, const char *which, const char *map) {
    int fd = open(format("/proc/%d/%s", holder, which), O_WRONLY);
    must(fd >= 0, "open a map of ids");
    bool was_taken = write(fd, map, strlen(map)) == (ssize_t)strlen(map);
    close(fd);
    return was_taken;
}

/* Ids from `first` to before `end` stay as they are. */
static const char *unchanged(unsigned first, unsigned end) {
    return first < end ? format("%u %u %u\n", first, first, end - first) : "";
}

/* The kernel lets nobody change a file whose group has no number, so every group has one. */
static const char *swapped(unsigned one, unsigned other) {
    unsigned low = MIN(one, other), high = MAX(one, other);
    return format("%s%u %u 1\n%s%u %u 1\n%s", unchanged(0, low), low, high,
        unchanged(low + 1, high), high, low, unchanged(high + 1, (unsigned)-1));
}

/* Only the owner is mapped, so the plugin can change no file of any other user. */
static int make_mapping(struct shared_folder folder, uid_t profile) {
    pid_t holder = (pid_t)syscall(SYS_clone, CLONE_NEWUSER | SIGCHLD, 0, 0, 0, 0);
    must(holder >= 0, "make a user namespace");
    if (holder == 0) {
        close_range(0, ~0U, 0);
        sleep(60);
        _exit(0);
    }
    bool has_users = write_map(holder, "uid_map", format("%u %u 1\n", folder.owner, profile));
    /* A container may not have all groups to give. */
    bool has_groups = write_map(holder, "gid_map", swapped(folder.group, profile)) ||
        write_map(holder, "gid_map", format("%u %u 1\n", folder.group, profile));
    int mapping = open(format("/proc/%d/ns/user", holder), O_RDONLY);
    kill(holder, SIGKILL);
    waitpid(holder, NULL, 0);
    must(has_users && has_groups && mapping >= 0, "map the owner's ids");
    return mapping;
}

/* What is mounted below the folder, now or later, is left out. */
void mount_as_profile(struct shared_folder folder, const struct wanted_mount *wanted,
    const struct profile *profile, int above, const char *name) {
    const struct mount *share = wanted->line;
    struct mount_attr change = {.attr_set = MOUNT_ATTR_IDMAP | MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV,
        .propagation = MS_PRIVATE,
        .userns_fd = make_mapping(folder, profile->uid)};
    if (wanted->is_read_only)
        change.attr_set |= MOUNT_ATTR_RDONLY;
    int copy = (int)syscall(SYS_open_tree, folder.fd, "", OPEN_TREE_CLONE | AT_EMPTY_PATH);
    must(copy >= 0, "copy a shared folder's mount");
    if (syscall(SYS_mount_setattr, copy, "", AT_EMPTY_PATH, &change, sizeof change) != 0)
        refuse("bad-folder", "%s: the file system of %.400s cannot map ids (%m); use %s",
            share->place, share->source,
            share->kind == MOUNT_RO_WORKSPACE
                ? "ro-bind, and let the profile's account read it"
                : "bind, and let the profile's group write it or, if it has ACLs, use the setfacl "
                  "recipe in mcp-manifest(5)");
    must(syscall(SYS_move_mount, copy, "", above, name, MOVE_MOUNT_F_EMPTY_PATH) == 0,
        "mount a shared folder");
}

bool make_read_only(int folder, const char *name) {
    struct mount_attr change = {.attr_set = MOUNT_ATTR_RDONLY};
    long result =
        syscall(SYS_mount_setattr, folder, name, AT_SYMLINK_NOFOLLOW, &change, sizeof change);
    return result == 0;
}
