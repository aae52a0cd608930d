/* Whose folder each share was when it was granted, so that no other user's can take its place. A
 * plugin's file has a line "UID:GID PATH" for each, or "UID PATH" from an earlier release. It
 * outlasts a reboot, a change of profile and a teardown. */
#include "shares.h"
#include <pwd.h>

#define OWNERS STATE_DIR "/share-owners"

enum { UNUSED_GID = 65535 };

static char *all_lines(const char *plugin) {
    char *text = read_text(AT_FDCWD, format(OWNERS "/%s", plugin));
    must(text || errno == ENOENT, "read " OWNERS);
    return text ? text : format("%s", "");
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
    int fd = open(draft, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    return fd >= 0 && dprintf(fd, "%s", text) >= 0 && fsync(fd) == 0 && close(fd) == 0 &&
        rename(draft, format(OWNERS "/%s", plugin)) == 0;
}

/* At boot a directory service may not answer yet. The folder's group need not be its owner's. */
static gid_t group_of(uid_t owner, const char *line) {
    const struct passwd *user = getpwuid(owner);
    const char *after_uid = line ? strpbrk(line, ": ") : "";
    if (user)
        return user->pw_gid;
    return after_uid[0] == ':' ? (gid_t)strtoul(after_uid + 1, NULL, 10) : UNUSED_GID;
}

gid_t check_same_owner(const char *plugin, const struct mount *share, uid_t owner, bool remembers) {
    const char *line = line_for(plugin, share->source);
    if (line && strtoul(line, NULL, 10) != owner)
        refuse("%s: %.400s was uid %lu's when it was shared, and is now uid %u's; if that is "
               "right, unset the share and any protect in it, and set them with a second command",
            share->place, share->source, strtoul(line, NULL, 10), owner);
    gid_t group = group_of(owner, line);
    const char *new_line = format("%u:%u %s\n", owner, group, share->source);
    if (remembers && !(line && same(line, new_line))) {
        /* The first line for a path counts, and the next sync forgets the other. */
        bool is_written = replace_lines(plugin, format("%s%s", new_line, all_lines(plugin)));
        must(is_written || line, "write in " OWNERS);
    }
    return group;
}

/* On a full disk the lines stay until the next time. They can only refuse a share, and a plugin
 * that fills the disk must not keep its grants by that. */
void forget_other_owners(const char *plugin, const struct mounts *shares) {
    const char *kept = "";
    for (size_t i = 0; i < shares->count; i++) {
        const char *line = line_for(plugin, shares->items[i].source);
        kept = format("%s%s", kept, line ? line : "");
    }
    if (same(kept, ""))
        unlink(format(OWNERS "/%s", plugin));
    else if (!same(kept, all_lines(plugin)))
        replace_lines(plugin, kept);
}
