#include "home-links.h"
#include <poll.h>

enum { FOLDER = O_PATH | O_DIRECTORY | O_NOFOLLOW };

/* As the plugin will follow it. A link that an earlier grant left higher up may serve as well. */
static bool leads_to(const char *link, const char *target) {
    struct stat reached, wanted;
    return stat(link, &reached) == 0 && stat(target, &wanted) == 0 &&
        reached.st_dev == wanted.st_dev && reached.st_ino == wanted.st_ino;
}

/* The home is the plugin's to write, so this goes one name at a time, and through no link. */
static bool make_link(const char *link, const char *target) {
    char *rest = format("%s", link + strlen(JAIL_HOME "/"));
    const char *name = strsep(&rest, "/");
    int folder = open(JAIL_HOME, FOLDER);
    for (; rest && folder >= 0; name = strsep(&rest, "/")) {
        bool is_there = mkdirat(folder, name, 0700) == 0 || errno == EEXIST;
        int next = is_there ? openat(folder, name, FOLDER) : -1;
        close(folder);
        folder = next;
    }
    if (folder < 0)
        return false;
    bool is_made = symlinkat(target, folder, name) == 0;
    close(folder);
    return is_made;
}

/* Nobody reads this pipe yet, so what does not fit is lost. */
static void tell_failure(const char *link, int error) {
    struct pollfd log = {.fd = STDOUT_FILENO, .events = POLLOUT};
    const char *cause = "something of its own is in the way, and stays; to use the share, remove "
                        "that with mcp-admin exec";
    if (error != EEXIST && error != ENOTDIR)
        cause = format("no link can be made there (%s); check its home", strerror(error));
    if (poll(&log, 1, 0) > 0)
        dprintf(
            log.fd, PROGRAM ": the plugin will not find its share at %.400s, as %s\n", link, cause);
}

void make_home_links(const struct launch *launch) {
    const struct list *lists = launch->config.lists;
    for (size_t i = 0; i < lists[HOME_LINKS].count; i++) {
        const char *link = lists[HOME_LINKS].items[i], *target = lists[HOME_LINK_TARGETS].items[i];
        if (make_link(link, target))
            continue;
        int error = errno;
        if (!leads_to(link, target))
            tell_failure(link, error);
    }
}
