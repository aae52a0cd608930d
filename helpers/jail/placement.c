/* Whether a manifest's workspaces may be mounted. The outfitter, which mounts them, hears nothing
 * until these checks have passed.
 *
 * Workspaces do not nest, in the jail or on the host: in the outer one a plugin could leave a link
 * for its next launch to follow. Their paths hold no link, so they are compared as text. */
#include "supervisor.h"

/* A workspace may neither hold nor lie in these: they lead to other sandboxes and plugins. */
static const char *const PRIVATE_PATHS[] = {STATE_DIR, PLUGIN_DIR, "/proc", "/sys", "/dev", NULL};

/* None may be mounted at these. ld.so reads them for the loader, which is not confined yet. */
static const char *const LINKER_FILES[] = {"/etc/ld.so.preload", "/etc/ld.so.cache", NULL};

/* mcp-admin keeps its copies of users' runtimes among the plugins. */
static bool is_runtime_copy(const struct mount *workspace) {
    if (workspace->kind != MOUNT_RO_WORKSPACE || !same(workspace->path, JAIL_RUNTIME))
        return false;
    const char *copies = realpath(PLUGIN_DIR "/.runtimes", NULL);
    return copies && within(workspace->source, copies) && !same(workspace->source, copies);
}

static void check_on_host(const struct mount *workspace) {
    for (const char *const *hidden = PRIVATE_PATHS; *hidden; hidden++) {
        const char *real = realpath(*hidden, NULL);
        must(real || errno == ENOENT, "find a private folder");
        if (overlap(workspace->source, real ? real : *hidden))
            refuse("%s: %.200s would expose %s; choose another", workspace->place,
                workspace->source, *hidden);
    }
}

static void check_apart(const struct mount *workspace, const char *taken) {
    if (overlap(workspace->path, taken))
        refuse("%s: %.200s overlaps %.400s in the jail; choose another place with HOST:JAIL",
            workspace->place, workspace->path, taken);
}

/* The one mount of the launcher's that this path may overlap, or "". */
static const char *room_for(const char *path, const struct request *request, const char *files) {
    bool is_below_tmp = within(path, "/tmp") && !same(path, "/tmp");
    if (is_below_tmp) /* which starts empty */
        return "/tmp";
    bool root_builds = request->caller_uid == 0 && same(files, "");
    if (root_builds && same(path, "/app")) /* as `mcp-admin add` does */
        return "/app";
    return "";
}

static void check_in_jail(
    const struct mount *workspace, const struct request *request, const struct brief *brief) {
    if (matches(workspace->path, LINKER_FILES, 0))
        refuse("%s: %s would run code outside the filter; use env = LD_PRELOAD=FILE",
            workspace->place, workspace->path);
    check_apart(workspace, JAIL_HOME);
    const char *room = room_for(workspace->path, request, brief->files);
    for (size_t i = 0; i < brief->places.count; i++)
        if (!same(brief->places.items[i], room))
            check_apart(workspace, brief->places.items[i]);
}

static void check_pair(const struct mount *workspace, const struct mount *earlier) {
    bool is_mounted_twice = same(workspace->source, earlier->source);
    if (!is_mounted_twice && overlap(workspace->source, earlier->source))
        refuse("%s: %.200s nests with an earlier workspace; drop one", workspace->place,
            workspace->source);
    check_apart(workspace, earlier->path);
}

/* This only catches a slip: with bind or ro-bind, root can give any profile the same socket. */
static void check_socket(const struct mount *workspace, const struct profile *profile) {
    if (workspace->kind == MOUNT_SOCKET && is_kept_from_host(profile))
        refuse("%s: socket would open this host to %s; launch under disconnected or local",
            workspace->place, profile->name);
}

void check_placement(const struct request *request, const struct brief *brief) {
    const struct mount *workspaces = brief->workspaces.items;
    for (size_t i = 0; i < brief->workspaces.count; i++) {
        if (!is_runtime_copy(&workspaces[i]))
            check_on_host(&workspaces[i]);
        for (size_t earlier = 0; earlier < i; earlier++)
            check_pair(&workspaces[i], &workspaces[earlier]);
        check_in_jail(&workspaces[i], request, brief);
        check_socket(&workspaces[i], &request->profile);
    }
}

/* bwrap would mount it all the same, and the plugin would fail without saying why. */
void check_access(const struct mount *bind, const char *profile) {
    struct stat file;
    int fd = open_workspace(bind, profile);
    must(fstat(fd, &file) == 0, "examine a workspace");
    close(fd);
    int needed = R_OK;
    if (bind->kind == MOUNT_WORKSPACE)
        needed |= W_OK;
    if (S_ISDIR(file.st_mode))
        needed |= X_OK;
    if (access(bind->source, needed) == 0)
        return;
    if (errno == EACCES && file.st_uid == getuid()) /* no ACL counts for the owner */
        refuse("mcp-%s lacks access to %.400s, its own; open that with chmod u+rwX", profile,
            bind->source);
    refuse(LACKS_ACCESS, profile, bind->source);
}
