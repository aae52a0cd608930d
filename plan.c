/* A request and its manifest become a plan: what this jail is given, apart from the few mounts in
 * helpers/additions.c. Read make_plan first. */
#include "launcher.h"

static void add(struct plan *plan, enum mount_kind kind, const char *path, const char *source) {
    add_mount(&plan->mounts, (struct mount){kind, .path = path, .source = source});
}

bool within(const char *path, const char *folder) {
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

static bool overlap(const char *one, const char *other) {
    return within(one, other) || within(other, one);
}

static void check_profile(const struct manifest *manifest, const char *profile) {
    if (manifest->profiles.count > 0 && !contains(&manifest->profiles, profile))
        refuse(
            "%s: %s is not among its profiles; use one that is", manifest->profiles_place, profile);
}

/* No name holds a dot, so no two homes meet. No jail sees the folder that holds them. */
const char *home_on_host(const struct request *request) {
    return format(STATE_DIR "/%s/%u.%s.%s", request->profile.name, request->caller_uid,
        request->plugin, request->instance);
}

static void plan_home(struct plan *plan) {
    struct stat folder;
    if (!plan->manifest.keeps_state)
        add(plan, MOUNT_TMPFS, JAIL_HOME, NULL);
    else if (exists_trusted(STATE_DIR, &folder))
        add(plan, MOUNT_STATE, JAIL_HOME, home_on_host(&plan->request));
    else
        refuse("cannot make a home: " STATE_DIR " is missing; run 'sudo mcp-admin setup'");
}

/* A file is copied, which takes bwrap a fraction of the time of a mount. The copy is the
 * profile's: what protects it is that the jail's root ends up read-only. */
void add_from_host(struct plan *plan, const char *path) {
    struct stat file;
    if (stat(path, &file) == 0 && S_ISDIR(file.st_mode))
        add(plan, MOUNT_READ_ONLY, path, path);
    else if (access(path, R_OK) == 0)
        add(plan, MOUNT_COPY, path, path);
}

static const char *known_names(const struct profile *profile) {
    static char *text;
    static size_t capacity;
    FILE *file = profile->knows_lan ? fopen("/etc/hosts", "re") : NULL;
    return file && getdelim(&text, &capacity, '\0', file) > 0 ? text : "";
}

static void plan_system(struct plan *plan) {
    const char *name = plan->request.profile.name;
    uid_t id = plan->request.profile.uid;
    for (size_t i = 0; i < COUNT(SYSTEM_MOUNTS); i++)
        add_mount(&plan->mounts, SYSTEM_MOUNTS[i]);
    for (const char *const *path = HOST_FILES; *path; path++) {
        const char *target = realpath(*path, NULL);
        if (target && within(target, "/usr"))
            add(plan, MOUNT_LINK, *path, target);
        else
            add_from_host(plan, *path);
    }
    if (plan->request.profile.networked)
        for (const char *const *path = NETWORK_FILES; *path; path++)
            add_from_host(plan, *path);
    add(plan, MOUNT_TEXT, "/etc/passwd",
        format("mcp-%s:x:%u:%u::" JAIL_HOME ":/bin/sh\n", name, id, id));
    add(plan, MOUNT_TEXT, "/etc/group", format("mcp-%s:x:%u:\n", name, id));
    add(plan, MOUNT_TEXT, "/etc/hosts",
        format(JAIL_HOSTS "%s", plan->request.instance, known_names(&plan->request.profile)));
}

/* False if it is not there. The type is S_IFREG or S_IFDIR. */
static bool find_plugin(const char *path, mode_t type) {
    struct stat file;
    if (!exists_trusted(path, &file))
        return false;
    if ((file.st_mode & S_IFMT) != type)
        refuse("%s is the wrong kind of file; replace it", path);
    return true;
}

/* A plugin may have no files, if its manifest's command can do without. */
static void plan_plugin(struct plan *plan) {
    const char *tree = format(PLUGIN_DIR "/%s", plan->request.plugin);
    const char *library = format("%s.so", tree);
    bool has_library = find_plugin(library, S_IFREG);
    bool has_tree = find_plugin(tree, S_IFDIR);
    if (has_library && has_tree)
        refuse("both %s and %s exist; remove one", library, tree);
    if (has_tree) {
        add(plan, MOUNT_READ_ONLY, "/app", tree);
        plan->files = tree;
        return;
    }
    add(plan, MOUNT_EMPTY_APP, "/app", NULL);
    if (has_library)
        add(plan, MOUNT_READ_ONLY, "/app/plugin.so", library);
    plan->files = has_library ? library : "";
}

/* ---- Workspaces. They do not nest, in the jail or on the host: in the outer one a plugin could
 * leave a link for its next launch to follow. ---- */

static void check_on_host(const struct plan *plan, const struct mount *workspace) {
    const char *place = workspace->place, *host = workspace->source;
    if (workspace->kind == MOUNT_SOCKET && plan->request.profile.shut_off_host)
        refuse("%s: socket would open this host to external; launch under disconnected or local",
            place);
    for (const char *const *hidden = PRIVATE_PATHS; *hidden; hidden++) {
        const char *real = realpath(*hidden, NULL);
        if (overlap(host, real ? real : *hidden))
            refuse("%s: %.200s would expose %s; choose another", place, host, *hidden);
    }
    const struct mount *first = plan->manifest.workspaces.items;
    for (const struct mount *earlier = first; earlier < workspace; earlier++)
        if (overlap(host, earlier->source) && !same(host, earlier->source)) /* twice is no nest */
            refuse("%s: %.200s nests with an earlier workspace; drop one", place, host);
}

static void check_in_jail(const struct plan *plan, const struct mount *workspace) {
    const char *path = workspace->path;
    bool is_below_tmp = within(path, "/tmp") && !same(path, "/tmp");
    if (within(path, JAIL_RUNTIME) && workspace->kind != MOUNT_RO_WORKSPACE) /* it is on the PATH */
        refuse("%s: %.200s is no runtime; use ro-bind", workspace->place, workspace->source);
    for (size_t i = 0; i < plan->mounts.count; i++) {
        const struct mount *other = &plan->mounts.items[i];
        if (same(other->path, "/tmp") && is_below_tmp) /* it starts empty, so there is room */
            continue;
        /* Root may fill the empty /app of a plugin without files: `mcp-admin add` builds there. */
        if (other->kind == MOUNT_EMPTY_APP && same(path, "/app") && plan->request.caller_uid == 0)
            continue;
        if (overlap(path, other->path))
            refuse("%s: %.200s overlaps %.400s in the jail; choose another place with HOST:JAIL",
                workspace->place, path, other->path);
    }
}

static void plan_workspaces(struct plan *plan) {
    const struct mounts *workspaces = &plan->manifest.workspaces;
    for (size_t i = 0; i < workspaces->count; i++) {
        check_on_host(plan, &workspaces->items[i]);
        check_in_jail(plan, &workspaces->items[i]);
        add_mount(&plan->mounts, workspaces->items[i]);
    }
}

/* The plan comes with its request and its manifest filled in. */
void make_plan(struct plan *plan) {
    check_profile(&plan->manifest, plan->request.profile.name);
    plan->shares_network = plan->request.profile.networked && !plan->manifest.uses_relay;
    plan_home(plan);
    plan_system(plan);
    plan_plugin(plan);
    plan_workspaces(plan);
}
