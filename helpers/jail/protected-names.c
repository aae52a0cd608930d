#include "protected-names.h"
#include "shares.h"

enum { MAX_LINKS_FOLLOWED = 8 };

/* False if it is not there. A plugin can close a folder, and that must not pass for the same. */
static bool look_up(
    const struct mount *project, const char *path, struct stat *found, char target[PATH_MAX]) {
    int fd = open_beneath(project, path, O_PATH | O_NOFOLLOW);
    if (fd < 0 && (errno == ENOENT || errno == ENOTDIR))
        return false;
    if (fd < 0 && errno == EACCES)
        refuse("bad-folder",
            "cannot protect %.400s, as %.400s is closed; have its owner open it with "
            "chmod u+rwx",
            path, folder_of(path));
    if (fd < 0 || fstat(fd, found) != 0)
        refuse("bad-folder", "cannot protect %.400s: %m; check it, then launch again", path);
    if (S_ISLNK(found->st_mode))
        must(readlinkat(fd, "", target, PATH_MAX - 1) > 0, "read a protected link");
    must(close(fd) == 0, "close a folder");
    return true;
}

static void add_in_project(struct plan *plan, const struct mount *project, struct mount mount) {
    mount.source = format("%s%s", project->source, mount.path + strlen(project->path));
    add_mount(&plan->mounts, mount);
}

static _Noreturn void refuse_link(const struct mount *project, const struct mount *line) {
    refuse("bad-folder",
        "%s: %.400s/%.100s is a link that leads in a circle, or to the whole project; remove it",
        line->place, project->path, line->path);
}

/* It goes the way that the user's programs will, and pins each step, as the plugin could otherwise
 * put another there. A link counts as far as it stays in the project. */
static void protect_name(struct plan *plan, const struct mount *project, const struct mount *line) {
    const char *path = project->path;
    char *rest = format("%s", line->path); /* the steps that are still to go, or NULL */
    int links = 0;
    while (rest) {
        path = path_from(path, strsep(&rest, "/"));
        bool has_left_project = !overlap(path, project->path);
        bool holds_project = within(project->path, path); /* a link's target may pass this way */
        if (has_left_project)
            return;
        if (links > MAX_LINKS_FOLLOWED || (holds_project && !rest))
            refuse_link(project, line);
        if (holds_project)
            continue;

        struct stat found;
        char target[PATH_MAX] = "";
        if (!look_up(project, path, &found, target))
            return;
        bool is_link = S_ISLNK(found.st_mode);
        bool is_on_the_way = is_link || rest;
        enum mount_kind kind = is_on_the_way ? MOUNT_PINNED : line->kind;
        add_in_project(plan, project,
            (struct mount){kind, .path = path, .place = line->place, .inode = found.st_ino});

        if (is_link) { /* its target's steps come next */
            links++;
            path = target[0] == '/' ? "" : folder_of(path);
            rest = rest ? format("%s/%s", target, rest) : format("%s", target);
        }
    }
}

static void protect_part(struct plan *plan, const struct mount *project, struct mount part) {
    if (!is_below(part.path, project->path))
        return;
    part.path += strlen(project->path) + 1;
    protect_name(plan, project, &part);
}

/* One at its own path is a mount in the project already, and only the way to it must stay. */
static void protect_workspace(
    struct plan *plan, const struct mount *project, const struct mount *workspace) {
    struct mount way = {
        MOUNT_PINNED, .path = folder_of(workspace->source), .place = workspace->place};
    struct mount whole = {MOUNT_PROTECTED, .path = workspace->source, .place = workspace->place};
    if (same(workspace->path, workspace->source))
        protect_part(plan, project, way);
    else if (workspace->kind != MOUNT_WORKSPACE)
        protect_part(plan, project, whole);
}

const char *protected_on_host(const struct manifest *manifest, const struct mount *line) {
    const struct mount *workspace = manifest->workspaces.items;
    while (!within(line->path, workspace->path)) /* the parser has seen that one holds it */
        workspace++;
    return format("%s%s", workspace->source, line->path + strlen(workspace->path));
}

void protect_project(struct plan *plan, const struct mount *project) {
    const struct manifest *manifest = &plan->manifest;
    for (size_t i = 0; i < manifest->workspaces.count; i++)
        protect_workspace(plan, project, &manifest->workspaces.items[i]);
    for (size_t i = 0; i < manifest->protected.count; i++) {
        struct mount line = manifest->protected.items[i];
        line.path = protected_on_host(manifest, &line);
        if (!same(line.path, manifest->protected.items[i].path))
            protect_part(plan, project, line);
    }
    for (size_t i = 0; i < manifest->trees.count; i++) {
        struct mount tree = manifest->trees.items[i];
        if (tree.kind == MOUNT_RO_WORKSPACE)
            protect_part(plan, project,
                (struct mount){MOUNT_PROTECTED, .path = tree.path, .place = tree.place});
    }
    for (size_t i = 0; i < manifest->protected_names.count; i++)
        protect_name(plan, project, &manifest->protected_names.items[i]);
}
