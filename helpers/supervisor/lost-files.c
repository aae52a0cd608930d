#include "lost-files.h"
#include "lib/harmless.h"
#include "usage.h"
#include <dirent.h>
#include <linux/openat2.h>

enum { MAX_DEPTH = 32, MAX_ENTRIES = 10000 };

/* The usual working folder is /tmp, where runtimes and browsers keep what nobody will miss. */
static const char *const CACHES[] = {".npm", ".uv", ".uv-*", ".bun", ".cache", ".dotnet",
    "hsperfdata_*", "*-compile-cache*", "tsx-*", "go-build*", "*org.chromium.*", "*dev_*profile-*",
    "playwright-artifacts-*", NULL};

/* bwrap makes an empty file that nobody may write, to mount a file on. */
static bool is_plugins_file(int folder, const char *name) {
    struct stat file;
    if (fstatat(folder, name, &file, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(file.st_mode))
        return false;
    return file.st_size > 0 || (file.st_mode & S_IWUSR);
}

/* The path of one from that folder on, or NULL. It follows no link and enters no mount. */
static const char *find_file(int parent, const char *name, int depth) {
    static int entries;
    struct open_how how = {
        .flags = O_RDONLY | O_DIRECTORY, .resolve = RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV};
    int fd = depth < MAX_DEPTH ? (int)syscall(SYS_openat2, parent, name, &how, sizeof how) : -1;
    DIR *folder = fd >= 0 ? fdopendir(fd) : NULL;
    if (!folder)
        return NULL;
    const char *found = NULL;
    for (struct dirent *entry; !found && entries++ < MAX_ENTRIES && (entry = readdir(folder));) {
        const char *inner = entry->d_name;
        if (same(inner, ".") || same(inner, "..") || matches(inner, CACHES, 0))
            continue;
        if (is_plugins_file(fd, inner))
            found = format("/%s", inner);
        else if ((found = find_file(fd, inner, depth + 1)))
            found = format("/%s%s", inner, found);
    }
    closedir(folder);
    return found;
}

void tell_of_lost_files(const struct launch *launch) {
    const char *path = launch->config.working_folder;
    int folder = capped_folder(path);
    const char *file = folder >= 0 ? find_file(folder, ".", 0) : NULL;
    if (file)
        say(harmless(format("the files that the plugin left in its working folder, such as "
                            "%.100s%.300s, are thrown away; to keep them, start it in a project: "
                            "see PROJECTS in mcp-manifest(5)",
            path, file)));
}
