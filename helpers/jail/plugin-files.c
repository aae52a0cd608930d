#include "plugin-files.h"
#include "lib/trust.h"
#include <ctype.h>

/* NULL if it is not there. The type is S_IFREG or S_IFDIR. A link is followed here, once, so that
 * an upgrade cannot give a launch parts of two versions. */
static const char *find_plugin(const char *path, mode_t type) {
    struct stat file;
    if (!exists_trusted(path, &file))
        return NULL;
    const char *version = realpath(path, NULL);
    must(version != NULL, "find the plugin's files");
    if (!same(version, path) && !exists_trusted(version, &file))
        refuse("try-again", "%.400s has just gone; launch the plugin again", version);
    if ((file.st_mode & S_IFMT) != type)
        refuse("bad-plugin", "%s is the wrong kind of file; replace it", path);
    return version;
}

void refuse_absent_plugin(const struct request *request) {
    refuse("no-plugin", "no plugin '%s'; install it in " PLUGIN_DIR, request->plugin);
}

void plan_plugin_files(struct plan *plan) {
    const char *path = format(PLUGIN_DIR "/%s", plan->request.plugin);
    const char *library = find_plugin(format("%s.so", path), S_IFREG);
    const char *tree = find_plugin(path, S_IFDIR);
    if (library && tree)
        refuse("bad-plugin", "both %s.so and %s exist; remove one", path, path);
    if (tree) {
        plan->files = tree;
        add_mount(&plan->mounts, (struct mount){MOUNT_READ_ONLY, .path = "/app", .source = tree});
        return;
    }
    plan->files = library ? library : "";
    add_mount(&plan->mounts, (struct mount){MOUNT_EMPTY_APP, .path = "/app"});
    if (library)
        add_mount(&plan->mounts,
            (struct mount){MOUNT_READ_ONLY, .path = "/app/plugin.so", .source = library});
}

/* A command is advised only if a shell would take the whole path as one plain word. */
static const char *way_to_make(const char *folder) {
    enum { LONGEST = 400 };
    size_t length = 0;
    while (isalnum((unsigned char)folder[length]) ||
        (folder[length] && strchr("/._-", folder[length])))
        length++;
    if (folder[length] == '\0' && length <= LONGEST)
        return format("run 'sudo mkdir -p %s'", folder);
    return "as root, make it in the plugin's folder";
}

static bool has_link_in_it(const char *folder) {
    struct stat found;
    for (char *path = format("%s", folder); strrchr(path, '/'); *strrchr(path, '/') = '\0')
        if (lstat(path, &found) == 0 && S_ISLNK(found.st_mode))
            return true;
    return false;
}

/* The mount must land on that very folder, so no link may lie between it and the plugin's own. */
static void check_scratch(const struct mount *scratch, const char *tree) {
    char real[PATH_MAX];
    struct stat found;
    if (stat(tree, &found) != 0 || !S_ISDIR(found.st_mode))
        refuse("bad-manifest", "%s: scratch needs a plugin that has a folder; use /tmp instead",
            scratch->place);
    const char *folder = format("%s%s", tree, scratch->path + strlen("/app"));
    bool is_there = realpath(folder, real) != NULL;
    if (!is_there && !has_link_in_it(folder) && stat(folder, &found) != 0) {
        if (errno == ENOENT)
            refuse("bad-plugin", "%s: %.200s is missing; %s", scratch->place, scratch->path,
                way_to_make(folder));
        refuse("bad-plugin", "%s: cannot reach %.200s: %m; name a folder of the plugin's own",
            scratch->place, scratch->path);
    }
    if (!is_there || !same(real, folder) || stat(real, &found) != 0 || !S_ISDIR(found.st_mode))
        refuse("bad-plugin",
            "%s: %.200s is no folder, or has a link in it; name a folder of the plugin's own",
            scratch->place, scratch->path);
}

void plan_scratch(struct plan *plan) {
    const struct mounts *scratch = &plan->manifest.scratch;
    for (size_t i = 0; i < scratch->count; i++) {
        check_scratch(&scratch->items[i], plan->files);
        add_mount(&plan->mounts, scratch->items[i]);
    }
}
