#include "folder-lines.h"

void take_scratch(struct manifest *manifest, struct setting *at) {
    struct mounts *scratch = &manifest->scratch;
    const char *path = read_path(at, at->value);
    if (!is_below(path, "/app"))
        refuse("bad-manifest", "%s: %.200s is not below /app; name a folder of the plugin's own",
            at->place, path);
    for (size_t i = 0; i < scratch->count; i++)
        if (overlap(path, scratch->items[i].path))
            refuse("bad-manifest", "%s: %.200s overlaps an earlier scratch folder; drop one",
                at->place, path);
    add_mount(scratch, (struct mount){MOUNT_TMPFS, .path = path, .place = at->place});
}

/* HOST or HOST:JAIL. */
static struct mount read_workspace(const struct setting *at, enum mount_kind kind) {
    char *rest = format("%s", at->value);
    const char *host = read_path(at, strsep(&rest, ":"));
    const char *jail = rest ? read_path(at, rest) : host;
    /* That is on the PATH. inspect.c also sees that only root can change what is mounted there. */
    if (within(jail, JAIL_RUNTIME) && kind != MOUNT_RO_WORKSPACE)
        refuse("bad-manifest",
            "%s: only a read-only mount may be there, so this is no runtime; use ro-bind",
            at->place);
    return (struct mount){
        kind, .path = jail, .source = host, .place = at->place, .has_chosen_path = rest != NULL};
}

static enum mount_kind kind_of(const struct setting *at) {
    if (same(at->key, "socket"))
        return MOUNT_SOCKET;
    return strncmp(at->key, "ro-", strlen("ro-")) == 0 ? MOUNT_RO_WORKSPACE : MOUNT_WORKSPACE;
}

void take_bind(struct manifest *manifest, struct setting *at) {
    add_mount(&manifest->binds, read_workspace(at, kind_of(at)));
    manifest->hosts.has_socket |= kind_of(at) == MOUNT_SOCKET;
}

/* A share's way begins before any launch, in helpers/shares/main.c, so read that first: there root
 * mounts the folder where only the profile can reach it. A launch only opens that mount, in
 * shares.c, and hands it to bwrap as it does a bind. */
void take_share(struct manifest *manifest, struct setting *at) {
    add_mount(&manifest->shares, read_workspace(at, kind_of(at)));
}

/* Root mounts the whole tree. shares.c takes the instance's folder out of that. */
void take_instance_share(struct manifest *manifest, struct setting *at) {
    struct mount share = read_workspace(at, kind_of(at));
    share.is_per_instance = true;
    add_mount(&manifest->shares, share);
}

/* Root mounts the whole tree as it does a share. project.c takes one folder out of that. */
void take_project(struct manifest *manifest, struct setting *at) {
    struct mounts *trees = &manifest->trees;
    const char *tree = read_path(at, at->value);
    for (size_t i = 0; i < trees->count; i++)
        if (same(tree, trees->items[i].path))
            refuse("bad-manifest", "%s: an earlier line has the tree %.200s too; keep one",
                at->place, tree);
    add_mount(trees, (struct mount){kind_of(at), .path = tree, .source = tree, .place = at->place});
}

static void protect_once(struct mounts *protected, const char *path, const char *place) {
    for (size_t i = 0; i < protected->count; i++)
        if (same(path, protected->items[i].path))
            return;
    add_mount(protected, (struct mount){MOUNT_PROTECTED, .path = path, .place = place});
}

/* A pattern, a list or a ~ would be taken for a name, and would protect nothing without a word. */
static void protect_in_project(struct manifest *manifest, const struct setting *at) {
    static const char *const odd[] = {"*/../*", "/~*", "*[*?,]*", "* .*", NULL};
    const char *path = path_from("", at->value);
    if (manifest->trees.count == 0)
        refuse("bad-manifest",
            "%s: '%.200s' is not a plain path, and there is no project for it to start at; give "
            "it in full, as it is in the jail",
            at->place, at->value);
    if (same(path, "") || matches(format("/%s/", at->value), odd, 0))
        refuse("bad-manifest",
            "%s: '%.200s' is not a plain path; name one file or folder of the project, without "
            "'..', '~' or a wildcard",
            at->place, at->value);
    protect_once(&manifest->protected_names, path + 1, at->place);
}

/* Only a direct child, as the plugin could rename any folder in between. If the workspace is
 * mounted at several places, the folder is protected at each. */
static void protect_in_workspace(struct manifest *manifest, const struct setting *at) {
    const struct mounts *all = &manifest->workspaces;
    const char *path = read_path(at, at->value), *name = strrchr(path, '/');
    const struct mount *parent = NULL;
    for (size_t i = 0; i < all->count; i++)
        if (same(path, format("%s%s", all->items[i].path, name)))
            parent = &all->items[i];
    if (!parent)
        refuse("bad-manifest",
            "%s: %.200s is not directly in a workspace; give its path in the jail", at->place,
            path);
    for (const struct mount *each = all->items; each < all->items + all->count; each++) {
        if (!same(each->source, parent->source))
            continue;
        if (each->is_per_instance)
            refuse("bad-manifest",
                "%s: %.200s lies in an instance-share, whose folders start empty; give those files "
                "with ro-instance-share",
                at->place, path);
        protect_once(&manifest->protected, format("%s%s", each->path, name), at->place);
    }
}

void take_protect(struct manifest *manifest, struct setting *at) {
    if (at->value[0] == '/')
        protect_in_workspace(manifest, at);
    else
        protect_in_project(manifest, at);
}
