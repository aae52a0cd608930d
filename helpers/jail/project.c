#include "project.h"
#include "callers-homes.h"
#include "lib/harmless.h"
#include "mount-table.h"
#include "placement.h"
#include "protected-names.h"
#include "shares.h"
#include "warnings.h"

#define NO_FOLDER ", so the plugin runs with no folder; "

/* ---- Folders that are never a project. Each of these gives the reason, or NULL. ---- */

static const char *part_of_home(const char *folder, const char *home) {
    const char *dot = format("%s/.", home);
    if (within(home, folder))
        return "is a home, or holds one";
    if (strncmp(folder, dot, strlen(dot)) == 0)
        return "lies in a dot-folder of a home";
    return NULL;
}

/* A bind mount can show a home at a second path, so locations are compared as well. */
static const char *part_of_any_home(const struct manifest *manifest, const char *folder) {
    for (size_t i = 0; i < manifest->callers.count; i++) {
        const char *uid = manifest->callers.items[i];
        const char *home = home_of_caller(uid);
        if (!home)
            refuse("bad-host",
                "%s: uid %s has no account, so its home cannot be kept out of a project; drop "
                "it, or wait for the directory service",
                find_setting(manifest, "callers")->place, uid);
        const char *reason = part_of_home(folder, home);
        if (!reason)
            reason = part_of_home(location_of(folder), location_of(home));
        if (reason)
            return reason;
    }
    return NULL;
}

/* A name such as src may lie above the tree by chance, but .git does not. Some file systems ignore
 * the case of letters. */
static const char *part_of_protected(
    const struct manifest *manifest, const char *folder, const char *below_tree) {
    const struct mounts *names = &manifest->protected_names;
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->items[i].path;
        if (strcasestr(format("%s/", name[0] == '.' ? folder : below_tree), format("/%s/", name)))
            return format("lies in %.100s, which is protected", name);
    }
    for (size_t i = 0; i < manifest->protected.count; i++)
        if (within(folder, protected_on_host(manifest, &manifest->protected.items[i])))
            return "lies in a folder which is protected";
    return NULL;
}

static const char *why_never(
    const struct manifest *manifest, const char *folder, const char *below_tree) {
    const char *reason = part_of_any_home(manifest, folder);
    return reason ? reason : part_of_protected(manifest, folder, below_tree);
}

/* ---- The line on stderr ---- */

/* If a home is closed to us, what lies in it is taken for its owner's. */
static bool is_a_callers(const struct manifest *manifest, const char *folder) {
    struct stat found;
    for (; !same(folder, ""); folder = folder_of(folder))
        if (lstat(folder, &found) == 0)
            return found.st_uid != 0 && is_caller(manifest, found.st_uid);
    return false;
}

static bool could_be_tree(const struct plan *plan, const char *folder) {
    enum { LONGEST_ADVISED = 700 }; /* the logger would split a longer line */
    bool fits_a_line = same(folder, harmless(format("%s", folder))) && !strpbrk(folder, ":\t") &&
        !matches(folder, (const char *[]){"* ", NULL}, 0);
    return fits_a_line && strlen(shell_word(folder)) <= LONGEST_ADVISED &&
        !obstacle_to_tree(plan, folder) && is_a_callers(&plan->manifest, folder);
}

static void tell_why(const struct plan *plan, const char *folder, const char *reason) {
    give_warning(plan, format("%.400s %s" NO_FOLDER "start it in a project", folder, reason));
}

/* A plugin that may only read its projects is not advised more than that. */
static void tell_how(const struct plan *plan, const char *folder, const char *reason) {
    if (!could_be_tree(plan, folder)) {
        tell_why(plan, folder, reason);
        return;
    }
    const char *key = find_setting(&plan->manifest, "project") ? "project" : "ro-project";
    give_warning(plan,
        format("its working folder %s" NO_FOLDER "to allow it, run 'sudo mcp-admin set %s %s'",
            reason, plan->request.plugin, shell_word(format("--%s=%s", key, folder))));
}

/* ---- The choice ---- */

static const struct mount *innermost_tree(const struct mounts *trees, const char *folder) {
    const struct mount *found = NULL;
    for (const struct mount *tree = trees->items; tree < trees->items + trees->count; tree++)
        if (within(folder, tree->path) && (!found || within(tree->path, found->path)))
            found = tree;
    return found;
}

static bool lies_in_read_only_part(
    const struct manifest *manifest, const char *tree, const char *folder) {
    for (size_t i = 0; i < manifest->workspaces.count; i++) {
        const struct mount *part = &manifest->workspaces.items[i];
        if (part->kind != MOUNT_WORKSPACE && is_below(part->source, tree) &&
            within(folder, part->source))
            return true;
    }
    return false;
}

/* The path is the caller's text, and the caller or another launch may be changing the tree. */
static struct mount open_project(
    const struct plan *plan, const struct mount *tree, const char *folder) {
    const char *below_tree = folder + strlen(tree->path);
    const char *reason = why_never(&plan->manifest, folder, below_tree);
    struct mount project = {tree->kind, .fd = -1, .place = tree->place};
    project.source = format("%s%s", tree->source, below_tree);
    if (lies_in_read_only_part(&plan->manifest, tree->path, folder))
        project.kind = MOUNT_RO_WORKSPACE;
    if (reason)
        tell_why(plan, folder, reason);
    else if (!shows_folder(project.source, folder)) /* we would get what lies under that mount */
        tell_how(plan, folder, "is on another mount than its tree");
    else if ((project.fd = open_beneath(tree, folder, O_PATH | O_DIRECTORY)) < 0)
        tell_why(plan, folder, format("cannot be opened in its tree (%m)"));
    else
        project.path = folder;
    return project;
}

static void tell_of_no_tree(const struct plan *plan, const char *folder) {
    if (folder[0] != '/') {
        tell_why(plan, "its working folder", "is gone, or has a path of more than 1023 bytes");
        return;
    }
    const char *reason = why_never(&plan->manifest, folder, "");
    if (reason)
        tell_why(plan, folder, reason);
    else
        tell_how(plan, folder, "is in none of its project trees");
}

static struct mount choose_project(const struct plan *plan) {
    const char *folder = plan->request.working_folder;
    const struct mount *line = innermost_tree(&plan->manifest.trees, folder);
    if (!line) {
        tell_of_no_tree(plan, folder);
        return (struct mount){.fd = -1};
    }
    struct mount tree = open_tree_of_projects(plan, *line);
    struct mount project = open_project(plan, &tree, folder);
    must(close(tree.fd) == 0, "close a folder");
    return project;
}

static bool lies_in_workspace(const struct manifest *manifest, const char *folder) {
    for (size_t i = 0; i < manifest->workspaces.count; i++)
        if (within(folder, manifest->workspaces.items[i].path))
            return true;
    return false;
}

struct mount plan_project(struct plan *plan) {
    if (plan->manifest.trees.count == 0)
        return (struct mount){.fd = -1};
    struct mount project = choose_project(plan);
    plan->project = project.path;
    if (!project.path)
        return project;
    /* A workspace in the tree decides what may be done in it, wherever the plugin starts. */
    if (lies_in_workspace(&plan->manifest, project.path))
        must(fcntl(project.fd, F_SETFD, FD_CLOEXEC) == 0, "keep a descriptor from bwrap");
    else
        add_mount(&plan->mounts, project);
    return project;
}
