#include "workspaces.h"
#include "shares.h"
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
        refuse("bad-folder", LACKS_ACCESS, profile, path);
    if (errno == ELOOP)
        refuse("bad-folder", "cannot open %.400s: %m; name a path that has no link in it", path);
    if (errno == ENOENT)
        refuse("bad-folder", "%s: cannot open %.400s: %m; make it, or name another",
            workspace->place, path);
    refuse("bad-folder", "cannot open %.400s: %m; name another", path);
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
        refuse("bad-folder", "mcp-%s lacks access to %.400s, its own; open that with chmod u+rwX",
            profile->name, bind->source);
    refuse("bad-folder", LACKS_ACCESS, profile->name, bind->source);
}

/* The plugin can close its workspace. The line is not at fault then, and must not be dropped. */
static _Noreturn void refuse_to_protect(const struct mount *line, const char *folder_on_host) {
    if (errno == ENOENT || errno == ENOTDIR)
        refuse("bad-folder", "%s: cannot protect %.400s: %m; make that folder, or drop the line",
            line->place, line->path);
    if (errno == EACCES)
        refuse("bad-folder",
            "cannot protect %.200s, as %.400s is closed; have its owner open it with "
            "chmod u+rwx",
            line->path, folder_on_host);
    refuse("bad-folder", "cannot protect %.200s: %m; check %.400s", line->path, folder_on_host);
}

/* The source of a share that is open is not the folder that the manifest names. */
static struct mount find_protected(
    struct mount line, const struct mount *opened, const char *folder_on_host) {
    const char *name = basename(line.path);
    struct stat found;
    line.source = format("%s/%s", opened->source, name);
    int fd = openat(opened->fd, name, O_PATH | O_NOFOLLOW);
    if (fd < 0 || fstat(fd, &found) != 0 || close(fd) != 0)
        refuse_to_protect(&line, folder_on_host);
    if (!S_ISDIR(found.st_mode))
        refuse("bad-folder",
            "%s: %.400s is a file or a link, which only a project can protect; name a folder",
            line.place, line.path);
    line.inode = found.st_ino;
    return line;
}

static struct mount open_bind(const struct plan *plan, struct mount bind) {
    bind.fd = open_workspace(&bind, plan->request.profile.name);
    check_access(&bind, &plan->request.profile);
    return bind;
}

/* bwrap mounts nothing in the project, where another launch could lead it astray by a link. */
static void add_workspace(struct plan *plan, struct mount workspace) {
    const char *project = plan->project;
    if (project && is_below(workspace.path, project))
        workspace.landing = format("/mcp/landing:%zu", plan->mounts.count);
    add_mount(&plan->mounts, workspace);
}

/* `opened` has an entry for each of the manifest's workspaces, in their order. */
static void protect(struct plan *plan, const struct mount *line, const struct mount opened[]) {
    const struct mounts *named = &plan->manifest.workspaces;
    for (size_t i = 0; i < named->count; i++)
        if (within(line->path, opened[i].path))
            add_mount(&plan->mounts, find_protected(*line, &opened[i], named->items[i].source));
}

void plan_workspaces(struct plan *plan) {
    const struct manifest *manifest = &plan->manifest;
    size_t first = plan->mounts.count;
    for (size_t i = 0; i < manifest->binds.count; i++)
        add_workspace(plan, open_bind(plan, manifest->binds.items[i]));
    for (size_t i = 0; i < manifest->shares.count; i++)
        add_workspace(plan, open_share(plan, manifest->shares.items[i]));
    for (size_t i = 0; i < manifest->protected.count; i++)
        protect(plan, &manifest->protected.items[i], plan->mounts.items + first);
}
