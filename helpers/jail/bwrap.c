#include "bwrap.h"
#include "lib/trust.h"
#include "messages.h"
#include <sys/socket.h>

/* No --die-with-parent, which races with start-up: the loader, as pid 1, ties the sandbox's life to
 * the supervisor's. No --disable-userns: the system-call filter does that. */
static const char *const BWRAP_OPTIONS[] = {"--unshare-user", "--unshare-pid", "--unshare-ipc",
    "--unshare-uts", "--unshare-cgroup", "--as-pid-1", NULL};

static const char *const MOUNT_OPTIONS[] = {
    [MOUNT_READ_ONLY] = "--ro-bind",
    [MOUNT_DEVICE] = "--dev-bind",
    [MOUNT_TMPFS] = "--tmpfs",
    [MOUNT_PROC] = "--proc",
    [MOUNT_EMPTY_APP] = "--dir",
    [MOUNT_LINK] = "--symlink",
    [MOUNT_COPY] = "--file",
    [MOUNT_TEXT] = "--file",
    [MOUNT_STATE] = "--bind",
    [MOUNT_WORKSPACE] = "--bind-fd",
    [MOUNT_RO_WORKSPACE] = "--ro-bind-fd",
    [MOUNT_SOCKET] = "--ro-bind-fd", /* the plugin can still connect and send */
};

static void append_option(struct list *argv, const char *option, const char *value) {
    append(argv, option);
    append(argv, value);
}

/* The arguments end with NULL. No program that we start gets an environment. */
static _Noreturn void execute(const char *const argv[]) {
    char *const nothing[] = {NULL};
    execve(argv[0], (char *const *)argv, nothing);
    refuse("bad-install", "cannot execute %s: %m; reinstall it", argv[0]);
}

static int open_or_refuse(const char *path, int flags) {
    int fd = open(path, flags);
    if (fd < 0)
        refuse("system-error", "cannot open %s: %m; see DIAGNOSTICS in mcp-launcher(1)", path);
    return fd;
}

/* Links are followed whoever owns them, as a service may own /etc/resolv.conf. So we refuse a file
 * that the profile owns: it could be a secret in another plugin's home. */
static int open_to_copy(const char *path, uid_t profile) {
    struct stat file;
    int fd = open_or_refuse(path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    must(fstat(fd, &file) == 0, "examine a file of the host's");
    if (!S_ISREG(file.st_mode))
        refuse("bad-host", "%s leads to no plain file; mend that link", path);
    if (file.st_uid == profile)
        refuse("bad-host", "%s leads to a plugin's own file; mend that link", path);
    return fd;
}

/* What bwrap takes as the source: a descriptor's number, a path, or NULL for none. */
static const char *mount_source(const struct mount *mount, uid_t profile) {
    if (mount->kind == MOUNT_COPY)
        return format("%d", open_to_copy(mount->source, profile));
    if (mount->kind == MOUNT_TEXT)
        return format("%d", memory_file(mount->source, strlen(mount->source)));
    if (is_workspace(mount)) /* bwrap checks that what it mounts is what we opened */
        return format("%d", mount->fd);
    return mount->source;
}

static void append_mount(struct list *argv, const struct plan *plan, const struct mount *mount) {
    const char *source = mount_source(mount, plan->request.profile.uid);
    if (mount->kind == MOUNT_TMPFS)
        append_option(argv, "--size", format("%ld", plan->manifest.limits[TMP_MB].value * MB));
    append(argv, MOUNT_OPTIONS[mount->kind]);
    if (source)
        append(argv, source);
    append(argv, path_for_bwrap(mount));
}

struct list bwrap_arguments(const struct plan *plan) {
    check_program(BWRAP);
    check_program(LOADER);
    if (plan->manifest.network_line || plan->request.action == DRY_RUN)
        check_program(RELAY);

    struct list argv = {0};
    append(&argv, BWRAP);
    append_all(&argv, BWRAP_OPTIONS);
    append_option(&argv, "--hostname", format("mcp-%s", plan->request.instance));
    if (!plan->shares_network)
        append(&argv, "--unshare-net");
    if (plan->project) /* `mcp-admin status` reads it here. The loader enters it again. */
        append_option(&argv, "--chdir", plan->project);
    for (size_t i = 0; i < plan->mounts.count; i++)
        if (!is_left_to_supervisor(&plan->mounts.items[i]))
            append_mount(&argv, plan, &plan->mounts.items[i]);
    return argv;
}

/* The relay learns from bwrap where the jail's network is, and answers with the /etc/hosts that
 * takes the place of the plan's. */
static void start_relay(const struct plan *plan, struct list *argv) {
    int link[2];
    must(socketpair(AF_UNIX, SOCK_STREAM, 0, link) == 0, "make a socket");
    pid_t relay = fork();
    must(relay >= 0, "start the relay");
    if (relay == 0) {
        must(dup2(link[1], STDIN_FILENO) >= 0, "start the relay");
        must(dup2(plan->handles.notes[SANDBOX_END], STDOUT_FILENO) >= 0, "start the relay");
        execute((const char *[]){RELAY, format("%d", relay_config_file(plan)), NULL});
    }
    /* This closes the relay's end, and gives bwrap ours under two numbers. */
    must(dup2(link[0], link[1]) >= 0, "copy a descriptor");
    append_option(argv, "--info-fd", format("%d", link[1]));
    append_option(argv, "--file", format("%d", link[0]));
    append(argv, "/etc/hosts");
}

void start_jail(const struct plan *plan, struct list argv) {
    if (plan->manifest.network_line)
        start_relay(plan, &argv);
    append_option(&argv, "--remount-ro", "/");
    /* The loader is executed by descriptor, and so needs no mount. */
    append_option(&argv, "--", format("/proc/self/fd/%d", open_or_refuse(LOADER, O_PATH)));
    append(&argv, format("%d", loader_config_file(plan)));
    append(&argv, NULL);
    execute(argv.items);
}
