#include "landlock.h"
#include <linux/magic.h>
#include <sys/vfs.h>

/* The rights are spelt out, as headers lag behind kernels. */
enum {
    EXECUTE = 1 << 0,
    WRITE_FILE = 1 << 1,
    READ_FILE = 1 << 2,
    READ_FOLDER = 1 << 3,
    MAKE_AND_REMOVE = 0x1ff << 4,
    MOVE = 1 << 13,     /* version 2, Linux 5.19 */
    TRUNCATE = 1 << 14, /* version 3, Linux 6.2 */
    CONNECT = 1 << 16,  /* to a Unix socket by its path: version 9, Linux 7.1 */
};
enum { SCOPE_ABSTRACT_SOCKETS = 1 << 0, SCOPE_SIGNALS = 1 << 1 }; /* version 6, Linux 6.12 */

/* Version 1 forbids every move from one folder to another, which few programs survive. */
long landlock_version(void) {
    enum { ASK_FOR_VERSION = 1 };
    long version = syscall(SYS_landlock_create_ruleset, NULL, 0, ASK_FOR_VERSION);
    bool kernel_lacks_it = errno == ENOSYS || errno == EOPNOTSUPP || errno == E2BIG;
    must(version > 0 || kernel_lacks_it, "ask for Landlock");
    return version >= 2 ? version : 0;
}

void choose_landlock(struct loader_config *config, const struct plan *plan) {
    long version = plan->landlock;
    uint64_t rights = 0;
    if (version >= 2)
        rights |= EXECUTE | WRITE_FILE | READ_FILE | READ_FOLDER | MAKE_AND_REMOVE | MOVE;
    if (version >= 3)
        rights |= TRUNCATE;
    if (version >= 9)
        rights |= CONNECT;
    config->landlock.files = rights;
    config->read_rights = rights & (EXECUTE | READ_FILE | READ_FOLDER | CONNECT);
    config->single_file_rights = rights & (EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE);

    bool has_scopes = version >= 6;
    if (has_scopes)
        config->landlock.scopes = SCOPE_ABSTRACT_SOCKETS | SCOPE_SIGNALS;
    /* Without scopes, only the filter can keep a plugin from the host's abstract sockets, unless it
     * has a network of its own. */
    bool must_be_kept_off = is_kept_from_host(&plan->request.profile) && plan->shares_network;
    config->unix_sockets = has_scopes || !must_be_kept_off;
}

/* Unlike a plain pipe or a socket. */
static bool has_a_path(int fd) {
    struct statfs system;
    return fstatfs(fd, &system) == 0 && system.f_type != PIPEFS_MAGIC &&
        system.f_type != SOCKFS_MAGIC;
}

/* Not /proc, where a plugin could talk the kernel out of killing it for its memory. */
struct list writable_places(const struct plan *plan) {
    const struct manifest *manifest = &plan->manifest;
    struct list places = {0};
    append(&places, JAIL_HOME);
    append(&places, "/tmp");
    append(&places, "/dev");
    for (size_t i = 0; i < plan->mounts.count; i++)
        if (plan->mounts.items[i].kind == MOUNT_WORKSPACE)
            append(&places, path_for_bwrap(&plan->mounts.items[i]));
    for (size_t i = 0; i < manifest->scratch.count; i++)
        append(&places, manifest->scratch.items[i].path);
    /* Programs reopen these by name. */
    if (has_a_path(STDIN_FILENO))
        append(&places, "/dev/stdin");
    if (has_a_path(STDOUT_FILENO))
        append(&places, "/dev/stdout");
    return places;
}
