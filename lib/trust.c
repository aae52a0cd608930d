#include "lib/trust.h"
#include "lib/refuse.h"
#include <limits.h>

#define NOT_TRUSTED "a user other than root can change %.400s; "
#define CANNOT_FOLLOW "cannot follow the link %.400s; name its target instead"

enum { MAX_LINKS = 8 };

/* The mode of a link means nothing. An ACL that lets somebody write shows in the group's bits. */
void check_owner(const char *path, const struct stat *file) {
    bool others_write = !S_ISLNK(file->st_mode) && (file->st_mode & (S_IWGRP | S_IWOTH));
    if (file->st_uid != 0)
        refuse(
            "untrusted-file", NOT_TRUSTED "install a copy of root's, in folders of root's", path);
    if (others_write)
        refuse("untrusted-file", NOT_TRUSTED "chmod go-w it, or keep out of it if others need it",
            path);
}

/* True if it is a link. */
static bool check_step(const char *path) {
    struct stat file;
    if (lstat(path, &file) != 0) {
        if (errno == ENOENT) /* only root can make it, as its folder has passed */
            return false;
        refuse("untrusted-file", "cannot examine %.400s: %m; chmod o+rx its folders", path);
    }
    check_owner(path, &file);
    return S_ISLNK(file.st_mode);
}

/* The first `folder_length` bytes of the link's path are its folder, with a slash at the end. */
static void find_target(char found[PATH_MAX], const char *link, size_t folder_length) {
    char target[PATH_MAX + 1] = "";
    if (readlink(link, target, PATH_MAX) < 0)
        refuse("untrusted-file", CANNOT_FOLLOW, link);
    int kept = target[0] == '/' ? 0 : (int)folder_length;
    if (snprintf(found, PATH_MAX, "%.*s%s", kept, link, target) >= PATH_MAX)
        refuse("untrusted-file", CANNOT_FOLLOW, link);
}

/* Checks every step of an absolute path below /, and every step of where a link leads. */
static void check_steps(const char *path, int links_left) {
    char step[PATH_MAX + 1] = "";
    char target[PATH_MAX] = "";
    size_t length = strlen(path);
    size_t name_start = 1;
    for (size_t end = 1; end <= length; end++) {
        if (end < length && path[end] != '/')
            continue;
        snprintf(step, sizeof step, "%.*s", (int)end, path); /* lstat refuses one that is cut */
        if (check_step(step)) {
            if (links_left == 0)
                refuse("untrusted-file",
                    "cannot follow %.400s: too many symbolic links; name its target instead", step);
            find_target(target, step, name_start);
            check_steps(target, links_left - 1);
        }
        name_start = end + 1;
    }
}

bool exists_trusted(const char *path, struct stat *found) {
    bool exists = stat(path, found) == 0;
    bool is_missing = !exists && errno == ENOENT;
    /* These name the step at fault, which may be a user's link. */
    check_step("/");
    check_steps(path, MAX_LINKS);
    if (!exists && !is_missing)
        refuse("untrusted-file", CANNOT_FOLLOW, path);
    return exists;
}

void check_program(const char *path) {
    struct stat file;
    if (!exists_trusted(path, &file))
        refuse("bad-install", "%s is missing; install bubblewrap and mcp-launcher", path);
}
