#include "share-owners.h"
#include "lib/trust.h"
#include <grp.h>
#include <pwd.h>
#include <sys/fsuid.h>
#include <sys/xattr.h>

#define OWNERS STATE_DIR "/share-owners"
#define GRANT_AGAIN                                                                                \
    "if that is right, unset the share and any protect in it, and set them with a second command"

enum { UNUSED_GID = 65535 };

static char *all_lines(const char *plugin) {
    const char *path = format(OWNERS "/%s", plugin);
    struct stat found;
    if (!exists_trusted(path, &found))
        return format("%s", "");
    FILE *file = fopen(path, "re");
    must(file != NULL, "read " OWNERS);
    char *text = NULL;
    size_t size = 0;
    bool has_text = getdelim(&text, &size, '\0', file) > 0;
    must(!ferror(file) && fclose(file) == 0, "read " OWNERS);
    return has_text ? text : format("%s", "");
}

/* NULL if there is none. */
static const char *line_for(const char *plugin, const char *path) {
    char *rest = all_lines(plugin);
    for (const char *line; (line = strsep(&rest, "\n"));)
        if (strchr(line, ' ') && same(strchr(line, ' ') + 1, path))
            return format("%s\n", line);
    return NULL;
}

/* Wholly, or not at all. mcp-admin clears away a draft that is left. */
static bool replace_lines(const char *plugin, const char *text) {
    const char *draft = format(OWNERS "/.%s.new.unfinished", plugin);
    if (mkdir(OWNERS, 0700) != 0 && errno != EEXIST)
        return false;
    unlink(draft);
    int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL, 0600);
    return fd >= 0 && dprintf(fd, "%s", text) >= 0 && fsync(fd) == 0 && close(fd) == 0 &&
        rename(draft, format(OWNERS "/%s", plugin)) == 0;
}

/* What the line does not say is taken to be as it is now. */
static struct shared_folder parsed(const char *line, struct shared_folder now) {
    struct shared_folder granted = {
        .owner = now.owner, .identity = now.identity, .group = UNUSED_GID};
    char *rest = NULL;
    if (line)
        granted.owner = (uid_t)strtoul(line, &rest, 10);
    if (rest && rest[0] == ':')
        granted.group = (gid_t)strtoul(rest + 1, &rest, 10);
    if (rest && rest[0] == ':')
        granted.identity = strtoul(rest + 1, NULL, 10);
    return granted;
}

/* Its name counts too, as a directory service may not list its accounts. */
static bool is_private_group(gid_t gid, uid_t owner) {
    const struct group *group = getgrgid(gid);
    const struct passwd *user = getpwuid(owner);
    bool is_private = group && user && same(group->gr_name, user->pw_name) && !group->gr_mem[0];
    for (setpwent(); is_private && (user = getpwent());)
        is_private = user->pw_gid != gid || user->pw_uid == owner;
    return is_private;
}

/* An owner may replace their folder, but anyone else could put a private one of theirs there. */
static bool others_can_replace(const char *path, uid_t owner, gid_t group) {
    bool is_private = is_private_group(group, owner);
    for (char *above = format("%s", path), *slash; (slash = strrchr(above, '/'));) {
        struct stat found;
        *slash = '\0';
        const char *folder = format("%s/", above);
        if (stat(folder, &found) != 0 || (found.st_uid != 0 && found.st_uid != owner))
            return true;
        bool has_acl = getxattr(folder, "system.posix_acl_access", NULL, 0) > 0;
        bool has_others = !is_private || found.st_gid != group || has_acl;
        if (found.st_mode & (S_IWOTH | (has_others ? S_IWGRP : 0)))
            return true;
    }
    return false;
}

/* The one user who can change the path as far as this folder's entries, or `several` if there are
 * more. In a sticky folder only its owner can rename an entry. */
static uid_t changer_of(int folder, uid_t so_far, uid_t several) {
    struct stat found;
    must(fstat(folder, &found) == 0, "examine a share's path");
    if ((found.st_mode & (S_IWGRP | S_IWOTH)) && !(found.st_mode & S_ISVTX))
        return several;
    if (found.st_uid == 0 || found.st_uid == so_far)
        return so_far;
    return so_far == 0 ? found.st_uid : several;
}

static void look_up_as(uid_t uid) {
    const struct passwd *user = getpwuid(uid);
    int result = user ? initgroups(user->pw_name, user->pw_gid) : setgroups(0, NULL);
    setfsgid(user ? user->pw_gid : UNUSED_GID);
    setfsuid(uid);
    must(result == 0 && (uid_t)setfsuid(uid) == uid, "take a user's ids");
}

/* A user can rename a folder that they cannot enter, so the path is followed with the ids of the
 * user who can change it, or of the owner if several can. */
static bool is_within_reach(const char *path, struct shared_folder folder) {
    char *steps = format("%s", path + 1);
    int at = open("/", O_PATH);
    uid_t user = 0;
    for (const char *step; at >= 0 && (step = strsep(&steps, "/"));) {
        uid_t changer = changer_of(at, user, folder.owner);
        if (changer != user)
            look_up_as(changer);
        int next = openat(at, step, O_PATH | O_DIRECTORY | O_NOFOLLOW);
        close(at);
        at = next;
        user = changer;
    }
    look_up_as(0);
    return at >= 0 && identity_of(at, "") == folder.identity && close(at) == 0;
}

gid_t check_same_folder(
    const char *plugin, const struct mount *share, struct shared_folder folder, bool remembers) {
    const char *line = line_for(plugin, share->source);
    struct shared_folder granted = parsed(line, folder);
    /* At boot a directory service may not answer yet, and the folder's group may be anyone's. */
    const struct passwd *user = getpwuid(folder.owner);
    gid_t group = user ? user->pw_gid : granted.group;
    if (granted.owner != folder.owner)
        refuse("bad-folder",
            "%s: %.400s was uid %u's when it was shared, and is now uid %u's; " GRANT_AGAIN,
            share->place, share->source, granted.owner, folder.owner);
    if (granted.identity != folder.identity && others_can_replace(folder.path, folder.owner, group))
        refuse("bad-folder",
            "%s: %.400s is not the folder that was shared, and others can change its "
            "path; " GRANT_AGAIN,
            share->place, share->source);
    bool is_new = !line || granted.identity != folder.identity;
    if (is_new && !is_within_reach(folder.path, folder))
        refuse("bad-folder",
            "%s: %.400s lies behind a folder that is closed to a user who can change its path; "
            "name another",
            share->place, share->source);
    const char *new_line =
        format("%u:%u:%lu %s\n", folder.owner, group, folder.identity, share->source);
    if (remembers && !(line && same(line, new_line))) {
        /* The first line for a path counts, and the next sync forgets the other. */
        bool is_written = replace_lines(plugin, format("%s%s", new_line, all_lines(plugin)));
        must(is_written || line, "write in " OWNERS);
    }
    return group;
}

/* On a full disk the lines stay until the next time. They can only refuse a share, and a plugin
 * that fills the disk must not keep its grants by that. */
void forget_other_owners(const char *plugin, const struct wanted_mounts *wanted) {
    const char *kept = "";
    for (size_t i = 0; i < wanted->count; i++) {
        const char *line = line_for(plugin, wanted->items[i].line->source);
        kept = format("%s%s", kept, line ? line : "");
    }
    if (same(kept, ""))
        unlink(format(OWNERS "/%s", plugin));
    else if (!same(kept, all_lines(plugin)))
        replace_lines(plugin, kept);
}
