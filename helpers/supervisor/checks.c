/* What must hold of the host and the caller. These checks run while bwrap builds the jail. */
#include "supervisor.h"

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
        refuse("descriptor %d is a folder or a network socket; use a pipe", fd);
}

void check_host(const struct request *request) {
    /* Before 5.14, RLIMIT_NPROC counts all of a profile's sandboxes as one. */
    const char *release = read_text(AT_FDCWD, "/proc/sys/kernel/osrelease");
    if (!release || strverscmp(release, "5.14") < 0)
        refuse("the kernel is too old or has no /proc; use Linux 5.14 or later");
    check_program(LOGGER);
    if (request->dry_run) { /* a launch checks these as it executes them */
        check_program(BWRAP);
        check_program(LOADER);
        check_program(OUTFITTER);
        check_program(RELAY);
    }
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        check_stdio(fd);
}

void check_profile(const struct brief *brief, const char *profile) {
    if (brief->profiles.count == 0) /* there is no such line, so any will do */
        return;
    if (!contains(&brief->profiles, profile))
        refuse("%s: %s is not among its profiles; use one that is", brief->profiles_place, profile);
}

void check_caller(const struct brief *brief, uid_t caller) {
    if (brief->callers.count == 0) /* there is no such line, so every member may launch it */
        return;
    if (caller == 0) /* root may launch any plugin */
        return;
    if (!contains(&brief->callers, format("%u", caller)))
        refuse("%s: uid %u is not among its callers; ask root to add you", brief->manifest.path,
            caller);
}
