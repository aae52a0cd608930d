/* Mounts the folders that manifests share. Root runs it at boot and from mcp-admin, never a launch.
 *
 *   shares sync [NAME]  makes the mounts match each manifest, or that one
 *   shares try NAME     the same for a manifest that is only being tried, and records no owner
 *   shares drop [NAME]  ends them all, or that plugin's
 *   shares check        only refuses, if a user could change the path to the plugins or their state
 *   shares check NAME   also if that plugin's origin, or a profile's folder, is open to a user
 *
 * Each is below STATE_DIR/PROFILE/.shares/NAME, at its mount_point(). Nothing here deletes a user's
 * file, or enters a mount. */
#include "helpers/jail/mount-table.h"
#include "lib/support.h"
#include "roots-places.h"
#include "share-owners.h"
#include <dirent.h>
#include <linux/openat2.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <sys/wait.h>

enum { FOLDER = O_RDONLY | O_DIRECTORY | O_NOFOLLOW };

static const struct wanted_mounts NONE;

static bool is_trial;

/* A server that is running keeps its own copy of the mount. */
static void unmount(int folder, const char *name) {
    const char *path = format("/proc/self/fd/%d/%s", folder, name);
    while (is_mount(folder, name))
        must(umount2(path, MNT_DETACH | UMOUNT_NOFOLLOW) == 0, "unmount a share");
}

/* -1 for a link, and for a mount, even one that has come since we last looked. */
static int open_own_folder(int parent, const char *name) {
    struct open_how how = {.flags = FOLDER, .resolve = RESOLVE_NO_XDEV};
    return (int)syscall(SYS_openat2, parent, name, &how, sizeof how);
}

/* `path` is where this entry lies below the plugin's folder of shares. */
static void prune(
    int parent, const char *name, const char *path, const struct wanted_mounts *wanted) {
    for (size_t i = 0; i < wanted->count; i++)
        if (same(path, wanted->items[i].point) && is_mount(parent, name))
            return;
    unmount(parent, name);
    int fd = open_own_folder(parent, name);
    must(fd >= 0 || errno == ENOENT || errno == ENOTDIR || errno == ELOOP || errno == EXDEV,
        "look for old shares");
    DIR *folder = fd >= 0 ? fdopendir(fd) : NULL;
    must(fd < 0 || folder, "look for old shares");
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (!same(entry->d_name, ".") && !same(entry->d_name, ".."))
            prune(dirfd(folder), entry->d_name, format("%s/%s", path, entry->d_name), wanted);
    if (folder)
        closedir(folder);
    unlinkat(parent, name, AT_REMOVEDIR); /* this fails if a share is still below it */
}

/* The folder above is the profile's, so this one must be seen to be ours. -1 if there is none. */
static int open_shares(const struct profile *profile, bool makes) {
    const char *path = format(STATE_DIR "/%s/.shares", profile->name);
    struct stat found;
    if (makes)
        check_private(profile);
    if (makes && mkdir(path, 0755) != 0 && errno != EEXIST)
        refuse("bad-install", "cannot make %s: %m; %s", path,
            errno == ENOENT ? "run 'sudo mcp-admin setup'" : "make room there, or let root write");
    int fd = open(path, FOLDER);
    if (fd < 0 && errno == ENOENT)
        return -1;
    if (fd < 0 || fstat(fd, &found) != 0)
        refuse("bad-install", "cannot open %s: %m; move it away", path);
    check_shares_folder(path, &found);
    return fd;
}

/* Makes the folders down to the one that holds the mount point, and opens that. */
static int open_above(int shares, const char *plugin, const struct wanted_mount *wanted) {
    char *steps = format("%s%s", plugin, wanted->point);
    strrchr(steps, '/')[0] = '\0';
    int at = dup(shares);
    for (const char *step; (step = strsep(&steps, "/"));) {
        must(mkdirat(at, step, 0755) == 0 || errno == EEXIST, "make a share's mount point");
        int next = open_own_folder(at, step);
        if (next < 0 && errno == EXDEV)
            refuse(
                "bad-manifest", "%.400s nests with another share; drop one", wanted->line->source);
        must(next >= 0 && close(at) == 0, "open a share's mount point");
        at = next;
    }
    return at;
}

/* It asks what a launch will, as a link above a folder that has been moved can lead to it still. */
static bool is_in_place(int above, const char *name, const char *folder, uid_t profile) {
    struct stat mounted, named;
    char point[PATH_MAX];
    if (!is_mount(above, name) || !realpath(format("/proc/self/fd/%d", above), point))
        return false;
    return fstatat(above, name, &mounted, AT_SYMLINK_NOFOLLOW) == 0 && lstat(folder, &named) == 0 &&
        mounted.st_dev == named.st_dev && mounted.st_ino == named.st_ino &&
        mounted.st_uid == profile && shows_folder(format("%s/%s", point, name), folder);
}

/* Only a new mount can tell whether a folder may be written, as the host's own may be read-only. */
static bool settle_access(int above, const char *name, const struct wanted_mount *wanted) {
    struct statvfs mounted;
    if (wanted->is_read_only)
        return make_read_only(above, name);
    return statvfs(format("/proc/self/fd/%d/%s", above, name), &mounted) == 0 &&
        !(mounted.f_flag & ST_RDONLY);
}

/* Whatever is refused here is left unmounted. */
static void mount_share(int shares, const char *plugin, const struct manifest *manifest,
    const struct wanted_mount *wanted, const struct profile *profile) {
    const struct mount *share = wanted->line;
    int above = open_above(shares, plugin, wanted);
    const char *name = basename(wanted->point);
    struct stat named;
    bool is_allowed = lstat(wanted->folder, &named) == 0 && is_caller(manifest, named.st_uid);
    if (is_allowed && is_in_place(above, name, wanted->folder, profile->uid) &&
        settle_access(above, name, wanted)) {
        struct shared_folder mounted = {
            wanted->folder, .owner = named.st_uid, .identity = identity_of(above, name)};
        check_same_folder(plugin, share, mounted, !is_trial);
        return;
    }
    unmount(above, name);
    struct shared_folder folder = open_shared_folder(wanted);
    check_same_folder(plugin, share, folder, false); /* a swap is the cause of all else */
    check_may_share(manifest, wanted, folder.owner);
    folder.group = check_same_folder(plugin, share, folder, !is_trial);
    must(mkdirat(above, name, 0755) == 0 || errno == EEXIST, "make a share's mount point");
    mount_as_profile(folder, wanted, profile, above, name);
}

/* A refusal ends a process, and one plugin's fault must not keep the others from their folders. */
static bool in_parent(int *status) {
    pid_t parent = getpid(), child = fork();
    must(child >= 0, "fork");
    if (child == 0) /* it must not go on without the lock */
        must(prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent, "follow the parent");
    int result = 0;
    if (child > 0 && (waitpid(child, &result, 0) != child || result != 0))
        *status = EXIT_REFUSED;
    return child > 0;
}

static int sync_profile(const char *plugin, const struct manifest *manifest,
    const struct wanted_mounts *all, const struct profile *profile) {
    const struct wanted_mounts *wanted = allows_profile(manifest, profile) ? all : &NONE;
    int shares = open_shares(profile, wanted->count > 0), status = 0;
    if (shares < 0)
        return 0;
    prune(shares, plugin, "", wanted);
    for (size_t i = 0; i < wanted->count; i++) {
        if (in_parent(&status))
            continue;
        mount_share(shares, plugin, manifest, &wanted->items[i], profile);
        exit(0);
    }
    close(shares);
    return status;
}

/* With `reads` false, or no manifest, it shares nothing. */
static int sync_plugin(const char *plugin, bool reads) {
    static struct manifest manifest;
    static struct wanted_mounts wanted;
    const char *path = format(MANIFEST_PATH, plugin);
    int fd = reads ? open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY) : -1, status = 0;
    /* A manifest that cannot be opened may come back with the same lines. */
    bool is_known = reads && (fd >= 0 || errno == ENOENT);
    read_manifest(&manifest, path, fd);
    take_grants(&manifest);
    list_wanted_mounts(&wanted, &manifest);
    /* Its own profiles come first, so that they take none of the room that an undoing needs. */
    for (size_t i = 0; i < COUNT(PROFILES); i++)
        if (allows_profile(&manifest, &PROFILES[i]) && !in_parent(&status))
            exit(sync_profile(plugin, &manifest, &wanted, &PROFILES[i]));
    for (size_t i = 0; i < COUNT(PROFILES); i++)
        if (!allows_profile(&manifest, &PROFILES[i]) && !in_parent(&status))
            exit(sync_profile(plugin, &manifest, &wanted, &PROFILES[i]));
    if (is_known && !is_trial && status == 0) /* or else the manifest may be put back */
        forget_other_owners(plugin, &wanted);
    return status;
}

static void add_names(struct list *names, const char *path, const char *ending) {
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        char *name = format("%s", entry->d_name), *dot = strchrnul(name, '.');
        bool has_ending = same(dot, ending);
        *dot = '\0';
        if (has_ending && name[0] && !contains(names, name))
            append(names, name);
    }
    if (folder)
        closedir(folder);
}

/* A manifest that does not speak of shares is not parsed, so its faults are not told here. */
static bool speaks_of_shares(const char *plugin) {
    const char *path = format(MANIFEST_PATH, plugin);
    struct stat file;
    bool is_plain = lstat(path, &file) == 0 && S_ISREG(file.st_mode); /* a pipe would hang a boot */
    bool is_roots = is_plain && file.st_uid == 0 && !(file.st_mode & (S_IWGRP | S_IWOTH));
    const char *text = is_roots ? read_text(AT_FDCWD, path) : NULL;
    return text && (strcasestr(text, "share") || strcasestr(text, "project"));
}

/* Until this process ends. With a NAME, mcp-admin holds that lock for us. */
static void lock_plugin(const char *plugin) {
    must(mkdir(RUN_DIR, 0755) == 0 || errno == EEXIST, "make " RUN_DIR);
    int lock = open(format(RUN_DIR "/%s.lock", plugin), O_RDONLY | O_CREAT, 0600);
    must(lock >= 0 && flock(lock, LOCK_SH) == 0, "lock a plugin");
}

static int sync_all(bool reads) {
    struct list manifests = {0}, names = {0};
    int status = 0;
    for (size_t i = 0; i < COUNT(PROFILES); i++)
        add_names(&names, format(STATE_DIR "/%s/.shares", PROFILES[i].name), "");
    add_names(&manifests, PLUGIN_DIR, ".conf");
    for (size_t i = 0; reads && i < manifests.count; i++)
        if (!contains(&names, manifests.items[i]) && speaks_of_shares(manifests.items[i]))
            append(&names, manifests.items[i]);
    for (size_t i = 0; i < names.count; i++) {
        if (in_parent(&status))
            continue;
        lock_plugin(names.items[i]);
        exit(sync_plugin(names.items[i], reads));
    }
    return status;
}

/* prune() holds a descriptor for each name in a share's path. */
static void allow_deep_paths(void) {
    struct rlimit files;
    must(getrlimit(RLIMIT_NOFILE, &files) == 0, "read a limit");
    files.rlim_cur = files.rlim_max;
    must(setrlimit(RLIMIT_NOFILE, &files) == 0, "raise a limit");
}

int main(int argc, char *argv[]) {
    umask(022);
    allow_deep_paths();
    is_trial = argc == 3 && same(argv[1], "try");
    bool reads = is_trial || (argc >= 2 && same(argv[1], "sync"));
    bool only_checks = argc >= 2 && same(argv[1], "check");
    bool is_known = reads || only_checks || (argc >= 2 && same(argv[1], "drop"));
    if (!is_known || argc > 3 || (argc == 3 && strpbrk(argv[2], "./")))
        refuse(
            "usage", "usage: shares sync|try|drop|check [NAME]; mcp-admin setup runs it for you");
    if (reads || only_checks)
        check_roots_places();
    if (only_checks && argc == 3)
        check_before_change(argv[2]);
    if (only_checks)
        return 0;
    return argc == 2 ? sync_all(reads) : sync_plugin(argv[2], reads);
}
