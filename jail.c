/* A plan becomes bwrap's arguments, and this process becomes bwrap. Read start_jail first. */
#include "launcher.h"
#include <fnmatch.h>
#include <linux/openat2.h>
#include <sys/mman.h>

static const char *const MOUNT_OPTIONS[] = {
    [MOUNT_READ_ONLY] = "--ro-bind",
    [MOUNT_STATE] = "--bind",
    [MOUNT_DEVICE] = "--dev-bind",
    [MOUNT_TMPFS] = "--tmpfs",
    [MOUNT_PROC] = "--proc",
    [MOUNT_EMPTY_APP] = "--dir",
    [MOUNT_LINK] = "--symlink",
    [MOUNT_COPY] = "--file",
    [MOUNT_TEXT] = "--file",
    [MOUNT_WORKSPACE] = "--bind-fd",
    [MOUNT_RO_WORKSPACE] = "--ro-bind-fd",
    [MOUNT_SOCKET] = "--ro-bind-fd",
};

static void append_option(struct list *argv, const char *option, const char *value) {
    append(argv, option);
    append(argv, value);
}

/* The arguments end with NULL. No program that we start gets an environment. */
void execute(const char *const argv[]) {
    char *const nothing[] = {NULL};
    check_program(argv[0]);
    execve(argv[0], (char *const *)argv, nothing);
    refuse("cannot execute %s: %m; reinstall it", argv[0]);
}

/* A file in memory, for the next program to inherit. */
int memory_file(const void *bytes, size_t size) {
    int fd = memfd_create(PROGRAM, 0);
    must(fd >= 0, "make a file in memory");
    must(pwrite(fd, bytes, size, 0) == (ssize_t)size, "write a file in memory");
    return fd;
}

static int open_or_refuse(const char *path, int flags) {
    int fd = open(path, flags);
    must(fd >= 0, format("open %s", path));
    return fd;
}

/* No link is followed, and bwrap checks that what it mounts is what we opened. */
static int open_workspace(const char *path, const char *profile) {
    struct open_how how = {.flags = O_PATH, .resolve = RESOLVE_NO_SYMLINKS};
    int fd = (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how);
    if (fd < 0 && errno == EACCES)
        refuse(LACKS_ACCESS, profile, path);
    if (fd < 0)
        refuse("cannot open %.400s: %m; name a path that has no link in it", path);
    return fd;
}

/* What bwrap takes as the source: a descriptor, a path, or NULL for none. */
static const char *mount_source(const struct mount *mount, const char *profile) {
    switch (mount->kind) {
    case MOUNT_COPY:
        return format("%d", open_or_refuse(mount->source, O_RDONLY));
    case MOUNT_TEXT:
        return format("%d", memory_file(mount->source, strlen(mount->source)));
    case MOUNT_WORKSPACE:
    case MOUNT_RO_WORKSPACE:
    case MOUNT_SOCKET:
        return format("%d", open_workspace(mount->source, profile));
    default:
        return mount->source;
    }
}

/* The plugin may have taken every permission from its home at its last launch. */
static void make_home(const char *home) {
    bool exists = mkdir(home, 0700) == 0 || errno == EEXIST;
    if (!exists || chmod(home, 0700) != 0)
        refuse("cannot make %s: %m; run 'sudo mcp-admin setup'", home);
}

void append_mount(struct list *argv, const struct plan *plan, const struct mount *mount) {
    const char *source = mount_source(mount, plan->request.profile.name);
    if (mount->kind == MOUNT_STATE && !plan->request.dry_run)
        make_home(source);
    if (mount->kind == MOUNT_TMPFS)
        append_option(argv, "--size", format("%ld", plan->manifest.tmp_mb * MB));
    append(argv, MOUNT_OPTIONS[mount->kind]);
    if (source)
        append(argv, source);
    append(argv, mount->path);
}

static void send_text(int fd, const char *text) {
    must(dprintf(fd, "%s%c", text, '\0') > 0, "reach the supervisor");
}

/* The supervisor gets the manifest, where the plugin's files are, those of the caller's variables
 * that the manifest lists, and an empty text to end them. It hands the loader its command and
 * variables, so bwrap never sees either. */
static void send_brief(int fd, const struct plan *plan, char *const caller_environment[]) {
    send_text(fd, plan->manifest.text);
    send_text(fd, plan->files);
    for (char *const *variable = caller_environment; *variable; variable++) {
        const char *name = format("%.*s", (int)strcspn(*variable, "="), *variable);
        bool is_listed = contains(&plan->manifest.passed_names, name);
        if (is_listed && !matches(name, BLOCKED_VARIABLES, FNM_CASEFOLD))
            send_text(fd, *variable);
    }
    send_text(fd, "");
}

void start_jail(const struct plan *plan, int lifeline, char *const caller_environment[]) {
    send_brief(lifeline, plan, caller_environment);

    struct list argv = {0};
    if (plan->manifest.uses_outfitter) /* it adds to the mounts, and then executes bwrap */
        append(&argv, OUTFITTER);
    append(&argv, BWRAP);
    for (const char *const *option = BWRAP_OPTIONS; *option; option++)
        append(&argv, *option);
    append_option(&argv, "--hostname", format("mcp-%s", plan->request.instance));
    if (!plan->shares_network)
        append(&argv, "--unshare-net");
    for (size_t i = 0; i < plan->mounts.count; i++)
        append_mount(&argv, plan, &plan->mounts.items[i]);

    if (plan->request.dry_run)
        execute((const char *[]){PLAN, "--from-supervisor", NULL});

    /* The outfitter inserts its mounts before these last four words. */
    append_option(&argv, "--remount-ro", "/");
    /* The loader is executed by descriptor, and so needs no mount. */
    check_program(LOADER);
    append_option(&argv, "--", format("/proc/self/fd/%d", open_or_refuse(LOADER, O_PATH)));
    append(&argv, NULL);
    execute(argv.items);
}
