#include "workspaces.h"
#include <linux/openat2.h>

#define LACKS_ACCESS "mcp-%s lacks access to %.400s: %m; see setfacl in mcp-manifest(5)"

/* It follows no link. */
static int open_workspace(const struct mount *workspace, const char *profile) {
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

/* bwrap would mount it all the same, and the plugin would fail without saying why. */
static void check_access(const struct mount *bind, const struct profile *profile) {
    struct stat file;
    must(fstat(bind->fd, &file) == 0, "examine a workspace");
    int needed = R_OK;
    if (bind->kind == MOUNT_WORKSPACE)
        needed |= W_OK;
    if (S_ISDIR(file.st_mode))
        needed |= X_OK;
    if (access(bind->source, needed) == 0)
        return;
    if (errno == EACCES && file.st_uid == profile->uid) /* no ACL counts for the owner */
        refuse("mcp-%s lacks access to %.400s, its own; open that with chmod u+rwX", profile->name,
            bind->source);
    refuse(LACKS_ACCESS, profile->name, bind->source);
}

/* Where root mounted it before this launch, with its owner's files as the profile's. */
static const char *find_share(const struct plan *plan, const struct mount *share) {
    const struct request *request = &plan->request;
    const char *homes = format(STATE_DIR "/%s", request->profile.name);
    const char *real = realpath(homes, NULL);
    const char *path =
        format("%s/.shares/%s%s", real ? real : homes, request->plugin, share->source);
    struct stat found;
    bool is_mounted = is_mount(AT_FDCWD, path) && lstat(path, &found) == 0;
    if (!is_mounted || found.st_uid != request->profile.uid || found.st_nlink == 0)
        refuse("%s: %.400s is not mounted for it; run 'sudo mcp-admin setup', which mounts it or "
               "says why it cannot",
            share->place, share->source);
    return path;
}

/* The plugin can close its workspace. The line is not at fault then, and must not be dropped. */
static _Noreturn void refuse_to_protect(const struct mount *line, const char *folder_on_host) {
    if (errno == ENOENT || errno == ENOTDIR)
        refuse("%s: cannot protect %.400s: %m; make that folder, or drop the line", line->place,
            line->path);
    if (errno == EACCES)
        refuse("cannot protect %.200s, as %.400s is closed; have its owner open it with "
               "chmod u+rwx",
            line->path, folder_on_host);
    refuse("cannot protect %.200s: %m; check %.400s", line->path, folder_on_host);
}

/* The source of a share that is open is not the folder that the manifest names. */
static struct mount open_protected(
    struct mount line, const struct mount *opened, const char *folder_on_host) {
    const char *name = basename(line.path);
    struct stat found;
    line.source = format("%s/%s", opened->source, name);
    line.fd = openat(opened->fd, name, O_PATH | O_NOFOLLOW);
    if (line.fd < 0 || fstat(line.fd, &found) != 0)
        refuse_to_protect(&line, folder_on_host);
    if (!S_ISDIR(found.st_mode))
        refuse("%s: %.400s is a file or a link, which no mount can protect; name a folder",
            line.place, line.path);
    return line;
}

static struct mount open_bind(const struct plan *plan, struct mount bind) {
    bind.fd = open_workspace(&bind, plan->request.profile.name);
    check_access(&bind, &plan->request.profile);
    return bind;
}

/* Its access is not checked, as in a share the profile stands for the owner. */
static struct mount open_share(const struct plan *plan, struct mount share) {
    if (plan->manifest.callers.count == 0)
        refuse("%s: a share would be open to every member; add a callers line", share.place);
    share.source = find_share(plan, &share);
    share.fd = open_workspace(&share, plan->request.profile.name);
    return share;
}

/* `opened` has an entry for each of the manifest's workspaces, in their order. */
static void protect(struct plan *plan, const struct mount *line, const struct mount opened[]) {
    const struct mounts *named = &plan->manifest.workspaces;
    for (size_t i = 0; i < named->count; i++)
        if (within(line->path, opened[i].path))
            add_mount(&plan->mounts, open_protected(*line, &opened[i], named->items[i].source));
}

void plan_workspaces(struct plan *plan) {
    const struct manifest *manifest = &plan->manifest;
    size_t first = plan->mounts.count;
    for (size_t i = 0; i < manifest->binds.count; i++)
        add_mount(&plan->mounts, open_bind(plan, manifest->binds.items[i]));
    for (size_t i = 0; i < manifest->shares.count; i++)
        add_mount(&plan->mounts, open_share(plan, manifest->shares.items[i]));
    for (size_t i = 0; i < manifest->protected.count; i++)
        protect(plan, &manifest->protected.items[i], plan->mounts.items + first);
}
