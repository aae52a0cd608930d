#include "inspect.h"
#include "lib/trust.h"
#include "store.h"
#include <ftw.h>

#define CANNOT_EXAMINE "cannot examine %.400s; run 'chmod -R o+rX' on it"

static int check_entry(const char *path, const struct stat *file, int kind, struct FTW *depth) {
    if (kind == FTW_NS) /* the fault is its folder's, and it may be a link */
        refuse("bad-plugin", CANNOT_EXAMINE, format("%.*s", depth->base, path));
    check_owner(path, file); /* first, as root must not be told to open a user's folder */
    if (kind == FTW_DNR)
        refuse("bad-plugin", CANNOT_EXAMINE, path);
    return 0;
}

/* Given to root, a user's runtime would run beside the site's registry credentials. */
static void check_not_users(const char *path, const struct stat *file) {
    if (file->st_uid != 0)
        refuse("untrusted-file",
            "a user other than root can change %.400s; give the runtime to mcp-admin add as "
            "--runtime, which copies it",
            path);
}

static int check_runtime_entry(
    const char *path, const struct stat *file, int kind, struct FTW *depth) {
    if (kind != FTW_NS)
        check_not_users(path, file);
    return check_entry(path, file, kind, depth);
}

/* Any file of a plugin may be code. Its links are followed only inside the jail. */
static void check_tree(const char *path, __typeof__(check_entry) *check) {
    if (nftw(path, check, 16, FTW_PHYS) == 0)
        return;
    if (errno == EACCES)
        refuse("bad-plugin", CANNOT_EXAMINE, path);
    refuse("bad-plugin", "cannot examine %.400s: %m; check it, then launch again", path);
}

/* It is on the PATH, so it is held to the same standard as the plugin's own files. */
static void check_runtime(const struct mount *runtime) {
    struct stat folder;
    for (char *path = format("%s", runtime->source); strrchr(path, '/'); *strrchr(path, '/') = '\0')
        if (lstat(path, &folder) == 0)
            check_not_users(path, &folder);
    if (!exists_trusted(runtime->source, &folder))
        refuse("bad-manifest", "%s: %.200s is no runtime; use ro-bind", runtime->place,
            runtime->source);
    check_tree(runtime->source, check_runtime_entry);
}

void inspect_files(const struct plan *plan) {
    const struct mounts *workspaces = &plan->manifest.workspaces;
    bool is_library = same(plan->files, format(PLUGIN_DIR "/%s.so", plan->request.plugin));
    if (plan->files[0] != '\0' && !is_library && !is_out_of_reach(plan->files))
        check_tree(plan->files, check_entry);
    for (size_t i = 0; i < workspaces->count; i++)
        if (within(workspaces->items[i].path, JAIL_RUNTIME))
            check_runtime(&workspaces->items[i]);
}
