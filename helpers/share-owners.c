/* Whose folder each share was when it was granted, so that no other user's can take its place. A
 * plugin's file has a line "UID PATH" for each, and outlasts a reboot, a change of profile and a
 * teardown. */
#include "shares.h"

#define OWNERS STATE_DIR "/share-owners"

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

void check_same_owner(const char *plugin, const struct mount *share, uid_t owner, bool remembers) {
    const char *line = line_for(plugin, share->source);
    if (line && strtoul(line, NULL, 10) != owner)
        refuse(
            "%s: %.400s was uid %lu's when it was shared, and is now uid %u's; if that is right, "
            "unset the share, and set it again with a second command",
            share->place, share->source, strtoul(line, NULL, 10), owner);
    if (!line && remembers)
        must(replace_lines(plugin, format("%s%u %s\n", all_lines(plugin), owner, share->source)),
            "write in " OWNERS);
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
