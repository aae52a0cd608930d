#include "shares.h"
#include "home.h"
#include "mount-table.h"
#include "warnings.h"
#include <linux/openat2.h>
#include <sys/statvfs.h>

#define RUN_SETUP "run 'sudo mcp-admin setup', which mounts it or says why it cannot"

static void require_callers(const struct manifest *manifest, const struct mounts *lines) {
    if (lines->count > 0 && manifest->callers.count == 0)
        refuse("bad-manifest", "%s: a share would be open to every member; add a callers line",
            lines->items[0].place);
}

void check_shares_have_callers(const struct manifest *manifest) {
    require_callers(manifest, &manifest->shares);
    require_callers(manifest, &manifest->trees);
}

int open_beneath(const struct mount *folder, const char *path, int flags) {
    struct open_how how = {
        .flags = flags, .resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV};
    const char *below = format(".%s", path + strlen(folder->path));
    return (int)syscall(SYS_openat2, folder->fd, below, &how, sizeof how);
}

static const char *find_mount(const struct plan *plan, const char *point) {
    const char *homes = homes_of_profile(&plan->request);
    const char *real = realpath(homes, NULL);
    return format("%s/.shares/%s%s", real ? real : homes, plan->request.plugin, point);
}

/* A mount stays with its folder, even in the trash or on a disk that seems to be unmounted. */
static struct mount open_mount(const struct plan *plan, struct mount folder, const char *point) {
    struct open_how how = {.flags = O_PATH, .resolve = RESOLVE_NO_SYMLINKS};
    const char *path = find_mount(plan, point);
    struct stat found;
    bool is_mounted = is_mount(AT_FDCWD, path) && lstat(path, &found) == 0;
    if (!is_mounted || found.st_uid != plan->request.profile.uid || found.st_nlink == 0)
        refuse("not-mounted", "%s: %.400s is not mounted for it; " RUN_SETUP, folder.place,
            folder.source);
    if (!shows_folder(path, folder.source))
        refuse("not-mounted",
            "%s: %.400s is not mounted for it, as the folder that was there has been moved or "
            "its disk unmounted; " RUN_SETUP,
            folder.place, folder.source);
    folder.fd = (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how);
    must(folder.fd >= 0, "open a share");

    struct statvfs mount;
    if (folder.kind == MOUNT_WORKSPACE && fstatvfs(folder.fd, &mount) == 0 &&
        (mount.f_flag & ST_RDONLY))
        give_warning(plan,
            format("%s: %.400s is mounted read-only; if its owner can write it, run 'sudo "
                   "mcp-admin setup'",
                folder.place, folder.source));
    folder.source = path;
    return folder;
}

struct mount open_tree_of_projects(const struct plan *plan, struct mount tree) {
    return open_mount(plan, tree, mount_point(&tree, true));
}

/* An editor replaces a file when it saves, so its folder is what root has mounted. */
static struct mount open_single_file(const struct plan *plan, struct mount file) {
    const char *path = file.source;
    struct mount folder = {
        file.kind, .path = folder_of(path), .source = folder_of(path), .place = file.place};
    struct stat found;
    folder = open_mount(plan, folder, mount_point(&file, true));
    file.source = format("%s/%s", folder.source, basename(path));
    file.fd = open_beneath(&folder, path, O_PATH | O_NOFOLLOW);
    if (file.fd < 0 || fstat(file.fd, &found) != 0)
        refuse("bad-folder", "%s: cannot open %.400s: %m; put it back, or drop the line",
            file.place, path);
    if (!S_ISREG(found.st_mode))
        refuse("bad-folder",
            "%s: %.400s is no longer a plain file; put that back, or drop the line", file.place,
            path);
    must(close(folder.fd) == 0, "close a folder");
    return file;
}

static _Noreturn void cannot_open_instance(const struct mount *share, const char *on_host) {
    if (errno == ENOSPC || errno == EDQUOT)
        refuse(
            "no-space", "%s: cannot make %.400s: %m; free some space there", share->place, on_host);
    if (errno == ELOOP || errno == ENOTDIR)
        refuse("bad-folder", "%s: %.400s is a link or a file; put a folder there", share->place,
            on_host);
    refuse("bad-folder", "%s: cannot make or open %.400s: %m; let its tree's owner write the tree",
        share->place, on_host);
}

/* The tree's owner may be changing it. A dry run makes nothing, and so may get no descriptor. */
static struct mount open_instance_folder(const struct plan *plan, struct mount share) {
    const char *instance = plan->request.instance;
    const char *on_host = format("%s/%s", share.source, instance);
    struct mount tree = open_mount(plan, share, mount_point(&share, true));
    const char *in_tree = format("%s/%s", tree.path, instance);
    share.source = format("%s/%s", tree.source, instance);
    if (!share.has_chosen_path)
        share.path = in_tree;
    if (!shows_folder(share.source, on_host)) /* we would get what lies under that mount */
        refuse("bad-folder", "%s: %.400s is on another mount than its tree; unmount that",
            share.place, on_host);

    bool makes = plan->request.action == LAUNCH;
    if (makes && mkdirat(tree.fd, instance, 0700) != 0 && errno != EEXIST)
        cannot_open_instance(&share, on_host);
    share.fd = open_beneath(&tree, in_tree, O_PATH | O_DIRECTORY);
    if (share.fd < 0 && (makes || errno != ENOENT))
        cannot_open_instance(&share, on_host);
    must(close(tree.fd) == 0, "close a folder");
    return share;
}

struct mount open_share(const struct plan *plan, struct mount share) {
    if (share.is_per_instance)
        return open_instance_folder(plan, share);
    const char *whole = mount_point(&share, false), *narrowed = mount_point(&share, true);
    bool is_single_file = share.kind == MOUNT_RO_WORKSPACE &&
        !is_mount(AT_FDCWD, find_mount(plan, whole)) &&
        is_mount(AT_FDCWD, find_mount(plan, narrowed));
    return is_single_file ? open_single_file(plan, share) : open_mount(plan, share, whole);
}
