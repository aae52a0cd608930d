#include "roots-places.h"
#include "lib/text.h"
#include "lib/trust.h"
#include <limits.h>

enum { MAX_LINKS_TO_PROFILE = 8 };

static const char *const ROOTS_OWN[] = {PLUGIN_DIR, STATE_DIR, STATE_DIR "/share-owners",
    STATE_DIR "/origins", STATE_DIR "/known-units", STATE_DIR "/weather.sha256"};

static const char *folder_of(const char *path) {
    int length = (int)(strrchr(path, '/') - path);
    return length > 0 ? format("%.*s", length, path) : "/";
}

/* With no slash at its end, which would make lstat follow a further link. */
static const char *where_it_leads(const char *link) {
    char target[PATH_MAX + 1] = "";
    ssize_t length = readlink(link, target, PATH_MAX);
    must(length > 0, "read a link to a profile's folder");
    while (length > 1 && target[length - 1] == '/')
        target[--length] = '\0';
    return target[0] == '/' ? format("%s", target) : format("%s/%s", folder_of(link), target);
}

/* The folder itself is the profile's, but all that leads to it must be root's. */
static void check_way_to(const struct profile *profile) {
    const char *path = format(STATE_DIR "/%s", profile->name);
    struct stat found;
    for (int links = 0; lstat(path, &found) == 0 && S_ISLNK(found.st_mode); links++) {
        if (links == MAX_LINKS_TO_PROFILE)
            refuse("bad-install", "too many links lead to mcp-%s's folder; link to it directly",
                profile->name);
        check_owner(path, &found);
        path = where_it_leads(path);
        exists_trusted(folder_of(path), &found);
    }
}

void check_roots_places(void) {
    struct stat found;
    for (size_t i = 0; i < COUNT(ROOTS_OWN); i++)
        exists_trusted(ROOTS_OWN[i], &found);
    for (size_t i = 0; i < COUNT(PROFILES); i++)
        check_way_to(&PROFILES[i]);
}

/* Whoever else could enter it would reach its shares, and could move one under a deletion. */
void check_private(const struct profile *profile) {
    const char *path = format(STATE_DIR "/%s", profile->name);
    struct stat found;
    if (stat(path, &found) != 0) {
        /* Its homes may come back, and must not be taken for deleted. */
        if (lstat(path, &found) == 0)
            refuse("bad-install",
                "the link %s leads nowhere; bring its folder back, or delete the link", path);
        return;
    }
    if ((found.st_uid != profile->uid && found.st_uid != 0) || (found.st_mode & 077))
        refuse("bad-install", "%s is not mcp-%s's alone; run 'sudo mcp-admin setup'", path,
            profile->name);
}

/* It holds only mount points, and no link in it is followed, so it is safe to take it back. */
void check_shares_folder(const char *path, const struct stat *found) {
    if (!S_ISDIR(found->st_mode))
        refuse("bad-install", "%s is no folder; move it away", path);
    if (found->st_uid != 0 || (found->st_mode & (S_IWGRP | S_IWOTH)))
        refuse("untrusted-file",
            "a user other than root can change %s; run 'sudo install -d -o root -m 755 %s'", path,
            path);
}

void check_before_change(const char *plugin) {
    struct stat found;
    exists_trusted(format(STATE_DIR "/origins/%s", plugin), &found);
    for (size_t i = 0; i < COUNT(PROFILES); i++) {
        check_private(&PROFILES[i]);
        const char *shares = format(STATE_DIR "/%s/.shares", PROFILES[i].name);
        if (lstat(shares, &found) == 0)
            check_shares_folder(shares, &found);
    }
}
