/* Whose folder each share was when it was granted, so that no other user's can take its place. A
 * plugin's file has a line "UID PATH" for each, and outlasts a reboot, a change of profile and a
 * teardown. */
#include "shares.h"

#define OWNERS STATE_DIR "/share-owners"

/* NULL if there is none. */
static const char *line_for(const char *plugin, const char *path) {
    char *rest = read_text(AT_FDCWD, format(OWNERS "/%s", plugin));
    must(rest || errno == ENOENT, "read " OWNERS);
    for (const char *line; (line = strsep(&rest, "\n"));)
        if (strchr(line, ' ') && same(strchr(line, ' ') + 1, path))
            return format("%s\n", line);
    return NULL;
}

static void write_lines(const char *path, int flags, const char *text) {
    must(mkdir(OWNERS, 0700) == 0 || errno == EEXIST, "make " OWNERS);
    int fd = open(path, O_WRONLY | O_CREAT | flags, 0600);
    must(fd >= 0 && dprintf(fd, "%s", text) >= 0 && fsync(fd) == 0, "write in " OWNERS);
    close(fd);
}

void check_same_owner(const char *plugin, const struct mount *share, uid_t owner, bool remembers) {
    const char *line = line_for(plugin, share->source);
    if (line && strtoul(line, NULL, 10) != owner)
        refuse(
            "%s: %.400s was uid %lu's when it was shared, and is now uid %u's; if that is right, "
            "unset the share, and set it again with a second command",
            share->place, share->source, strtoul(line, NULL, 10), owner);
    if (!line && remembers)
        write_lines(
            format(OWNERS "/%s", plugin), O_APPEND, format("%u %s\n", owner, share->source));
}

void forget_other_owners(const char *plugin, const struct mounts *shares) {
    const char *path = format(OWNERS "/%s", plugin), *kept = "";
    for (size_t i = 0; i < shares->count; i++) {
        const char *line = line_for(plugin, shares->items[i].source);
        kept = format("%s%s", kept, line ? line : "");
    }
    if (same(kept, "")) {
        unlink(path);
        return;
    }
    write_lines(format("%s.new", path), O_TRUNC, kept);
    must(rename(format("%s.new", path), path) == 0, "write in " OWNERS);
}
