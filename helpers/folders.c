/* The mounts for workspaces, and for the folders that are protected in them. */
#include "helpers.h"

bool is_workspace(const struct mount *mount) {
    return mount->kind == MOUNT_WORKSPACE || mount->kind == MOUNT_RO_WORKSPACE ||
        mount->kind == MOUNT_SOCKET;
}

/* Where helpers/shares.c has mounted it. A mount point without its mount is not the profile's. */
static const char *find_share(const struct plan *plan, const struct mount *share) {
    const struct request *request = &plan->request;
    const char *state = realpath(STATE_DIR, NULL);
    const char *path = format("%s/%s/.shares/%s%s", state ? state : STATE_DIR,
        request->profile.name, request->plugin, share->source);
    struct stat found;
    if (lstat(path, &found) != 0 || found.st_uid != request->profile.uid || found.st_nlink == 0)
        refuse("%s: %.400s is not mounted for it; run 'sudo mcp-admin setup', which mounts it or "
               "says why it cannot",
            share->place, share->source);
    return path;
}

/* `workspace` has its true source. */
static void protect_in(
    struct mounts *mounts, const struct mount *workspace, const struct mount *line) {
    const char *name = basename(line->path);
    const char *source = format("%s/%s", workspace->source, name);
    struct stat found;
    if (lstat(source, &found) != 0)
        refuse("%s: cannot protect %.400s: %m; make that folder, or drop the line", line->place,
            line->path);
    if (!S_ISDIR(found.st_mode))
        refuse("%s: %.400s is a file or a link, which no mount can protect; name a folder",
            line->place, line->path);
    add_mount(mounts,
        (struct mount){MOUNT_RO_WORKSPACE, line->path, .source = source, .place = line->place});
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
                protect_in(&plan->mounts, &workspaces.items[w], &brief->protected.items[i]);
}
