#include "checks.h"
#include "lib/trust.h"

/* A socket keeps its maker's network and firewall rights, so it must be one that can never be aimed
 * anywhere else. */
static bool has_fixed_peer(int fd) {
    struct sockaddr peer = {0};
    socklen_t size = sizeof peer;
    if (getpeername(fd, &peer, &size) != 0 || peer.sa_family != AF_UNIX)
        return false;
    int type = 0;
    size = sizeof type;
    return getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &size) == 0 && type != SOCK_DGRAM;
}

/* A folder leads out of the jail. */
void check_stdio(int fd) {
    struct stat file;
    must(fstat(fd, &file) == 0, "examine stdio");
    bool is_loose_socket = S_ISSOCK(file.st_mode) && !has_fixed_peer(fd);
    if (S_ISDIR(file.st_mode) || is_loose_socket)
        refuse("bad-stdio", "descriptor %d is a folder or a network socket; use a pipe", fd);
}

void check_host(void) {
    /* Before 5.14, RLIMIT_NPROC counts all of a profile's sandboxes as one. */
    const char *release = read_text(AT_FDCWD, "/proc/sys/kernel/osrelease");
    if (!release || strverscmp(release, "5.14") < 0)
        refuse("bad-host", "the kernel is too old or has no /proc; use Linux 5.14 or later");
    check_program(LOGGER);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        check_stdio(fd);
}

/* An editor, or cp, may write over the file instead of replacing it. */
static bool still_holds(int fd, const char *text) {
    static char now[MAX_MANIFEST + 1];
    ssize_t size = pread(fd, now, sizeof now, 0);
    return size == (ssize_t)strlen(text) && memcmp(now, text, size) == 0;
}

/* An install puts the manifest in place before the files, and a removal takes it away after them.
 * So if the manifest is still the one that the launch began with, or there is still none although
 * the files are there, the mounted files are those that it was for. */
void confirm_manifest(const struct launch *launch) {
    const char *path = format(MANIFEST_PATH, launch->request.plugin);
    int opened_fd = launch->handles.manifest;
    struct stat named, opened, files;
    bool exists = lstat(path, &named) == 0;
    must(exists || errno == ENOENT, "examine the manifest");
    bool is_unchanged = !exists && stat(launch->config.files, &files) == 0;
    if (opened_fd >= 0) {
        must(fstat(opened_fd, &opened) == 0, "examine the manifest");
        is_unchanged = exists && named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
        is_unchanged =
            is_unchanged && still_holds(opened_fd, launch->config.lists[MANIFEST_TEXT].items[0]);
        close(opened_fd);
    }
    if (!is_unchanged)
        refuse("try-again", "%s has just changed; launch the plugin again", path);
}
