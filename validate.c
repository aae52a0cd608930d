/* The command line, and whether a path can be trusted. A check returns or refuses. */
#include "launcher.h"
#include <fnmatch.h>
#include <limits.h>

#define SEE_HELP "; see mcp-launcher --help"
#define NOT_TRUSTED "a user other than root can change %.400s; "
#define CANNOT_FOLLOW "cannot follow the link %.400s; name its target instead"

enum { MAX_LINKS = 8 };

/* The patterns are a shell's, and their list ends with NULL. */
bool matches(const char *text, const char *const patterns[], int flags) {
    for (; *patterns; patterns++)
        if (fnmatch(*patterns, text, flags) == 0)
            return true;
    return false;
}

bool contains(const struct list *list, const char *item) {
    for (size_t i = 0; i < list->count; i++)
        if (same(list->items[i], item))
            return true;
    return false;
}

/* ---- The command line. It is read while root is still the saved uid. ---- */

const struct profile *find_profile(const char *name) {
    for (size_t i = 0; i < COUNT(PROFILES); i++)
        if (same(name, PROFILES[i].name))
            return &PROFILES[i];
    return NULL;
}

/* True for --flag and for --flag=NAME. */
static bool is_flag(const char *word, const char *flag) {
    size_t length = strlen(flag);
    return strcspn(word, "=") == length && strncmp(word, flag, length) == 0;
}

/* Copies the NAME of --flag=NAME or --flag NAME. Returns how many further words that took. */
static int take_name(char *const words[], const char *flag, char name[MAX_NAME + 1]) {
    const char *equals = strchr(words[0], '=');
    const char *value = equals ? equals + 1 : words[1];
    if (name[0])
        refuse("%s is repeated" SEE_HELP, flag);
    if (!value)
        refuse("%s needs a name" SEE_HELP, flag);
    size_t length = strspn(value, "abcdefghijklmnopqrstuvwxyz0123456789_-");
    bool starts_well = length > 0 && !strchr("_-", value[0]);
    if (!starts_well || length > MAX_NAME || value[length] != '\0')
        refuse("bad %s name '%.64s'; match [a-z0-9][a-z0-9_-]{0,47}", flag, value);
    memcpy(name, value, length + 1);
    return equals ? 0 : 1;
}

void parse_command_line(struct request *request, int argc, char *const argv[]) {
    char profile[MAX_NAME + 1] = "";
    for (int i = 1; i < argc; i++)
        if (is_flag(argv[i], "--profile"))
            i += take_name(argv + i, "--profile", profile);
        else if (is_flag(argv[i], "--plugin"))
            i += take_name(argv + i, "--plugin", request->plugin);
        else if (is_flag(argv[i], "--instance"))
            i += take_name(argv + i, "--instance", request->instance);
        else if (same(argv[i], "--dry-run") && !request->dry_run)
            request->dry_run = true;
        else if (same(argv[i], "--json") && !request->json)
            request->json = true;
        else
            refuse("unknown or repeated argument '%.64s'" SEE_HELP, argv[i]);
    if (!profile[0])
        refuse("--profile is missing" SEE_HELP);
    if (!request->plugin[0])
        refuse("--plugin is missing" SEE_HELP);
    if (request->json && !request->dry_run)
        refuse("--json needs --dry-run" SEE_HELP);
    if (!find_profile(profile))
        refuse("no profile '%s'; use disconnected, local or external", profile);
    request->profile = *find_profile(profile);
    if (!request->instance[0])
        memcpy(request->instance, "default", sizeof "default");
}

/* ---- Trusted paths: those that nobody but root can change. ---- */

/* The mode of a link means nothing. An ACL that lets somebody write shows in the group's bits. */
void check_owner(const char *path, const struct stat *file) {
    bool others_write = !S_ISLNK(file->st_mode) && (file->st_mode & (S_IWGRP | S_IWOTH));
    if (file->st_uid != 0)
        refuse(NOT_TRUSTED "install a copy of root's, in folders of root's", path);
    if (others_write)
        refuse(NOT_TRUSTED "chmod go-w it, or keep out of it if others need it", path);
}

/* Not dirname(), which would take "/a/link/" to "/a", and so skip the link. */
static const char *up_to_last_slash(const char *path) {
    int length = (int)(strrchr(path, '/') - path);
    return format("%.*s", length, path);
}

static const char *target_of(const char *link) {
    char target[PATH_MAX + 1] = "";
    if (readlink(link, target, PATH_MAX) < 0)
        refuse(CANNOT_FOLLOW, link);
    if (target[0] == '/')
        return format("%s", target);
    return format("%s/%s", up_to_last_slash(link), target);
}

/* Checks every step of an absolute path, from / down, and every step of where a link leads. */
static void check_steps(const char *path, int links_left) {
    if (!same(path, "/")) {
        const char *folder = up_to_last_slash(path);
        check_steps(same(folder, "") ? "/" : folder, links_left);
    }
    struct stat file;
    bool is_there = lstat(path, &file) == 0;
    if (!is_there && errno == ENOENT) /* only root can make it, as its folder has passed */
        return;
    if (!is_there)
        refuse("cannot examine %.400s: %m; chmod o+rx its folders", path);
    check_owner(path, &file);
    if (S_ISLNK(file.st_mode)) {
        if (links_left == 0)
            refuse("cannot follow %.400s: too many symbolic links; name its target instead", path);
        check_steps(target_of(path), links_left - 1);
    }
}

/* False if there is no such file. Refuses one that anybody but root could have put there. */
bool exists_trusted(const char *path, struct stat *found) {
    bool exists = stat(path, found) == 0;
    bool is_missing = !exists && errno == ENOENT;
    check_steps(path, MAX_LINKS); /* it names the step at fault, which may be a user's link */
    if (!exists && !is_missing)
        refuse(CANNOT_FOLLOW, path);
    return exists;
}

/* As exists_trusted, but a file that is missing is refused too. */
void check_trusted(const char *path) {
    struct stat file;
    if (!exists_trusted(path, &file))
        refuse("%.400s has just gone; launch the plugin again", path);
}

/* The same, for a program that we are about to execute. */
void check_program(const char *path) {
    struct stat file;
    if (!exists_trusted(path, &file))
        refuse("%s is missing; install bubblewrap and mcp-launcher", path);
}
