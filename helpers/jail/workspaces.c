/* The mounts for workspaces, and for the folders that are protected in them. */
#include "helpers.h"

bool is_workspace(const struct mount *mount) {
    return mount->kind == MOUNT_WORKSPACE || mount->kind == MOUNT_RO_WORKSPACE ||
        mount->kind == MOUNT_SOCKET;
}

/* Where helpers/shares.c has mounted it. */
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

/* `workspace` has its true source, which for a share is not the folder that the manifest names. */
static void protect_in(struct mounts *mounts, const struct mount *workspace,
    const char *folder_on_host, const struct mount *line) {
    const char *name = basename(line->path);
    const char *source = format("%s/%s", workspace->source, name);
    struct stat found;
    if (lstat(source, &found) != 0)
        refuse_to_protect(line, folder_on_host);
    if (!S_ISDIR(found.st_mode))
        refuse("%s: %.400s is a file or a link, which no mount can protect; name a folder",
            line->place, line->path);
    add_mount(mounts,
        (struct mount){MOUNT_RO_WORKSPACE, line->path, .source = source, .place = line->place});
}

/* Binds come first among the workspaces, and then shares. */
static const char *named_source(const struct brief *brief, size_t workspace) {
    if (workspace < brief->binds.count)
        return brief->binds.items[workspace].source;
    return brief->shares.items[workspace - brief->binds.count].source;
}

void plan_folders(struct plan *plan, const struct brief *brief) {
    static struct mounts workspaces;
    workspaces = brief->binds;
    for (size_t i = 0; i < brief->shares.count; i++) {
        struct mount share = brief->shares.items[i];
        if (brief->callers.count == 0)
            refuse("%s: a share would be open to every member; add a callers line", share.place);
        share.source = find_share(plan, &share);
        add_mount(&workspaces, share);
    }
    for (size_t i = 0; i < workspaces.count; i++)
        add_mount(&plan->mounts, workspaces.items[i]);
    for (size_t i = 0; i < brief->protected.count; i++)
        for (size_t w = 0; w < workspaces.count; w++)
            if (within(brief->protected.items[i].path, workspaces.items[w].path))
                protect_in(&plan->mounts, &workspaces.items[w], named_source(brief, w),
                    &brief->protected.items[i]);
}
