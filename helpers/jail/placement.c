#include "placement.h"

/* A workspace may neither hold nor lie in these: they lead to other sandboxes and plugins. */
static const char *const PRIVATE_PATHS[] = {STATE_DIR, PLUGIN_DIR, "/proc", "/sys", "/dev", NULL};

/* None may be mounted at these. ld.so reads them for the loader, which is not confined yet. */
static const char *const LINKER_FILES[] = {"/etc/ld.so.preload", "/etc/ld.so.cache", NULL};

/* mcp-admin keeps its copies of users' runtimes among the plugins. */
static bool is_runtime_copy(const struct mount *workspace) {
    if (workspace->kind != MOUNT_RO_WORKSPACE || !same(workspace->path, JAIL_RUNTIME))
        return false;
    const char *copies = realpath(PLUGIN_DIR "/.runtimes", NULL);
    return copies && is_below(workspace->source, copies);
}

/* NULL if it exposes none. */
static const char *private_path_in(const char *folder) {
    for (const char *const *hidden = PRIVATE_PATHS; *hidden; hidden++) {
        const char *real = realpath(*hidden, NULL);
        must(real || errno == ENOENT, "find a private folder");
        if (overlap(folder, real ? real : *hidden))
            return *hidden;
    }
    return NULL;
}

static void check_on_host(const struct mount *workspace) {
    const char *hidden = private_path_in(workspace->source);
    if (hidden)
        refuse("bad-manifest", "%s: %.200s would expose %s; choose another", workspace->place,
            workspace->source, hidden);
}

static void check_apart(const struct mount *workspace, const char *taken) {
    if (overlap(workspace->path, taken))
        refuse("bad-manifest",
            "%s: %.200s overlaps %.400s in the jail; choose another place with HOST:JAIL",
            workspace->place, workspace->path, taken);
}

/* The one mount of every jail that this path may overlap, or "". */
static const char *room_for(const char *path, const struct plan *plan) {
    if (is_below(path, "/tmp")) /* which starts empty */
        return "/tmp";
    bool root_builds = plan->request.caller_uid == 0 && same(plan->files, "");
    if (root_builds && same(path, "/app")) /* as `mcp-admin add` does */
        return "/app";
    return "";
}

static void list_taken(struct list *taken, const char *path, const struct plan *plan) {
    const char *room = room_for(path, plan);
    for (size_t i = 0; i < plan->mounts.count; i++)
        if (!same(plan->mounts.items[i].path, room))
            append(taken, plan->mounts.items[i].path);
}

static void check_in_jail(const struct mount *workspace, const struct plan *plan) {
    if (matches(workspace->path, LINKER_FILES, 0))
        refuse("bad-manifest",
            "%s: %s would run code outside the filter; use env = LD_PRELOAD=FILE", workspace->place,
            workspace->path);
    check_apart(workspace, JAIL_HOME);
    struct list taken = {0};
    list_taken(&taken, workspace->path, plan);
    for (size_t i = 0; i < taken.count; i++)
        check_apart(workspace, taken.items[i]);
}

static void check_pair(const struct mount *workspace, const struct mount *earlier) {
    bool is_mounted_twice = same(workspace->source, earlier->source);
    if (!is_mounted_twice && overlap(workspace->source, earlier->source))
        refuse("bad-manifest", "%s: %.200s nests with an earlier workspace; drop one",
            workspace->place, workspace->source);
    check_apart(workspace, earlier->path);
}

/* This only catches a slip: with bind or ro-bind, root can give any profile the same socket. */
static void check_socket(const struct mount *workspace, const struct profile *profile) {
    if (workspace->kind == MOUNT_SOCKET && is_kept_from_host(profile))
        refuse("wrong-profile",
            "%s: socket would open this host to %s; launch under disconnected or local",
            workspace->place, profile->name);
}

/* A tree may hold a workspace, at that one's own path or at a place outside the tree. */
static bool is_in_way_of_tree(const struct mount *workspace, const char *tree) {
    if (within(tree, workspace->path))
        return true;
    if (is_below(tree, workspace->source))
        return true;
    if (workspace->is_per_instance && within(workspace->source, tree)) /* it would show them all */
        return true;
    return within(workspace->path, tree) && !same(workspace->path, workspace->source);
}

const char *obstacle_to_tree(const struct plan *plan, const char *tree) {
    const struct mounts *workspaces = &plan->manifest.workspaces;
    const char *hidden = private_path_in(tree);
    if (hidden)
        return format("would expose %s; choose another", hidden);
    struct list taken = {0};
    append_all(&taken, (const char *[]){JAIL_HOME, JAIL_RUNTIME, "/etc", NULL});
    list_taken(&taken, tree, plan);
    for (size_t i = 0; i < taken.count; i++)
        if (overlap(tree, taken.items[i]))
            return format("overlaps %.200s in the jail; choose another", taken.items[i]);
    for (size_t i = 0; i < workspaces->count; i++)
        if (is_in_way_of_tree(&workspaces->items[i], tree))
            return format("lies in the workspace %.200s, or overlaps it in the jail; drop one",
                workspaces->items[i].source);
    return NULL;
}

static void check_tree_of_projects(const struct mount *tree, const struct plan *plan) {
    const char *obstacle = obstacle_to_tree(plan, tree->path);
    if (obstacle)
        refuse("bad-manifest", "%s: %.200s %s", tree->place, tree->path, obstacle);
}

void check_placement(const struct plan *plan) {
    const struct mount *workspaces = plan->manifest.workspaces.items;
    for (size_t i = 0; i < plan->manifest.workspaces.count; i++) {
        if (!is_runtime_copy(&workspaces[i]))
            check_on_host(&workspaces[i]);
        for (size_t earlier = 0; earlier < i; earlier++)
            check_pair(&workspaces[i], &workspaces[earlier]);
        check_in_jail(&workspaces[i], plan);
        check_socket(&workspaces[i], &plan->request.profile);
    }
    for (size_t i = 0; i < plan->manifest.trees.count; i++)
        check_tree_of_projects(&plan->manifest.trees.items[i], plan);
}
