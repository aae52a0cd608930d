/* The checks of a plugin's files that can take long. They run while bwrap builds the jail, in a
 * process of their own, so that a slow disk holds up no signal. */
#include "supervisor.h"
#include <ftw.h>

#define CANNOT_EXAMINE "cannot examine %.400s; run 'chmod -R o+rX' on it"

static int check_entry(const char *path, const struct stat *file, int kind, struct FTW *depth) {
    (void)depth;
    if (kind == FTW_NS || kind == FTW_DNR) /* we cannot examine it, or cannot list it */
        refuse(CANNOT_EXAMINE, path);
    check_owner(path, file);
    return 0;
}

/* Any file of a plugin may be code. Its links are followed only inside the jail. */
static void check_tree(const char *path) {
    if (nftw(path, check_entry, 16, FTW_PHYS) == 0)
        return;
    if (errno == EACCES)
        refuse(CANNOT_EXAMINE, path);
    refuse("cannot examine %.400s: %m; check it, then launch again", path);
}

/* It is on the PATH, so it is held to the same standard as the plugin's own files. */
static void check_runtime(const struct mount *runtime) {
    struct stat folder;
    if (!exists_trusted(runtime->source, &folder))
        refuse("%s: %.200s is no runtime; use ro-bind", runtime->place, runtime->source);
    check_tree(runtime->source);
}

/* bwrap would mount it all the same, and the plugin would fail without saying why. */
static void check_access(const struct mount *workspace, const char *profile) {
    struct stat file;
    int needed = R_OK;
    if (workspace->kind == MOUNT_WORKSPACE)
        needed |= W_OK;
    if (stat(workspace->source, &file) != 0)
        return; /* the launcher's child cannot open it either, and says why */
    if (S_ISDIR(file.st_mode))
        needed |= X_OK;
    if (access(workspace->source, needed) != 0)
        refuse(LACKS_ACCESS, profile, workspace->source);
}

/* No plugin's name holds a dot. */
static bool has_tree(const struct brief *brief) {
    return brief->files[0] != '\0' && !strchr(basename(brief->files), '.');
}

bool needs_inspection(const struct brief *brief) {
    return has_tree(brief) || brief->manifest.workspaces.count > 0;
}

void inspect_files(const struct request *request, const struct brief *brief) {
    const struct manifest *manifest = &brief->manifest;
    if (has_tree(brief))
        check_tree(format("%s/.", brief->files)); /* the dot follows a folder that is a link */
    for (size_t i = 0; i < manifest->workspaces.count; i++) {
        const struct mount *workspace = &manifest->workspaces.items[i];
        if (within(workspace->path, JAIL_RUNTIME))
            check_runtime(workspace);
        check_access(workspace, request->profile.name);
    }
}
