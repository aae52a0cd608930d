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
        refuse("cannot protect %.400s, as %.400s is closed; have its owner open it with "
               "chmod u+rwx",
            path, folder_of(path));
    if (fd < 0 || fstat(fd, found) != 0)
        refuse("cannot protect %.400s: %m; check it, then launch again", path);
    if (S_ISLNK(found->st_mode))
        must(readlinkat(fd, "", target, PATH_MAX - 1) > 0, "read a protected link");
    must(close(fd) == 0, "close a folder");
    return true;
}

static void add(struct plan *plan, const struct mount *project, struct mount mount) {
    mount.source = format("%s%s", project->source, mount.path + strlen(project->path));
    add_mount(&plan->mounts, mount);
}

/* It goes the way that the user's programs will, and pins each step, as the plugin could otherwise
 * put another there. A link counts as far as it stays in the project. */
static void protect_name(struct plan *plan, const struct mount *project, const struct mount *line) {
    const char *path = project->path;
    char *rest = format("%s", line->path);
    for (int links = 0; rest;) {
        struct stat found;
        char target[PATH_MAX] = "";
        path = path_from(path, strsep(&rest, "/"));
        if (!overlap(path, project->path))
            return;
        if (links > MAX_LINKS_FOLLOWED || (!rest && within(project->path, path)))
            refuse("%s: %.400s/%.100s is a link that leads in a circle, or to the whole project; "
                   "remove it",
                line->place, project->path, line->path);
        if (within(project->path, path))
            continue;
        if (!look_up(project, path, &found, target))
            return;
        bool is_link = S_ISLNK(found.st_mode);
        enum mount_kind kind = is_link || rest ? MOUNT_PINNED : MOUNT_PROTECTED;
        add(plan, project,
            (struct mount){kind, .path = path, .place = line->place, .inode = found.st_ino});
        if (is_link) {
            links++;
            path = target[0] == '/' ? "" : folder_of(path);
            rest = rest ? format("%s/%s", target, rest) : format("%s", target);
        }
    }
}

void protect_names(struct plan *plan, const struct mount *project) {
    const struct mounts *names = &plan->manifest.protected_names;
    for (size_t i = 0; i < names->count; i++)
        protect_name(plan, project, &names->items[i]);
}
