/* The setuid program: forget the caller, fork, give up root. Read main first. */
#include "launcher.h"
#include <grp.h>
#include <linux/sched.h>
#include <signal.h>
#include <sys/capability.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>

enum { USUAL_SLACK_NS = 50000 };

static const char VERSION_LINE[] = PROGRAM " " VERSION;
static const char USAGE[] =
    "usage: mcp-launcher --profile=NAME --plugin=NAME [--instance=NAME] [--dry-run [--json]]\n"
    "Runs an MCP plugin from " PLUGIN_DIR " in a sandbox, over stdio. The profiles are\n"
    "disconnected, local (this host and its LAN) and external (the Internet). See mcp-launcher(1).";

/* ---- While root can be had ---- */

/* The supervisor checks what 0, 1 and 2 are, before the plugin may start. */
static void forget_caller(void) {
    must(close_range(3, ~0U, 0) == 0, "close descriptors (is Linux older than 5.14?)");
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            must(open("/dev/null", O_RDWR) == fd, "open /dev/null");
    must(clearenv() == 0, "clear the environment");
    /* Signals stay blocked, for signalfd to read, in all but the plugin. */
    sigset_t all;
    sigfillset(&all);
    must(sigprocmask(SIG_SETMASK, &all, NULL) == 0, "block signals");
    must(signal(SIGCHLD, SIG_DFL) != SIG_ERR, "wait for children");
}

static int print_help_or_version(const char *flag) {
    keep_only_real_uid();
    /* ---- Root ends here. ---- */
    const char *text = same(flag, "--help") ? USAGE : VERSION_LINE;
    if (dprintf(STDOUT_FILENO, "%s\n", text) < 0)
        return EXIT_FAILURE;
    return EXIT_SUCCESS;
}

static void take_root_back(void) {
    if (seteuid(0) == 0)
        return;
    if (prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 0)
        refuse("no_new_privs disables setuid; launch by systemd-run --user, or by mcp-admin serve");
    refuse("not setuid root, or on a nosuid mount; sudo make install, or mcp-admin setup");
}

/* The manifest may be root's alone to read. The child checks and reads it after the drop, and the
 * supervisor sees that it is not replaced meanwhile. */
static int open_manifest(const char *plugin) {
    char path[sizeof MANIFEST_PATH + MAX_NAME];
    snprintf(path, sizeof path, MANIFEST_PATH, plugin);
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
    if (fd < 0 && errno != ENOENT)
        refuse("cannot open %s: %m; make it a plain file of root's", path);
    return fd;
}

static void open_handles(struct handles *handles, uid_t profile) {
    /* Only root can reach this folder by its path. Through the descriptor, a profile can make a
     * cgroup there, and change that of any sandbox of the same profile. Only the supervisor keeps
     * it. A host may have no such folder. */
    handles->all_cgroups = open(CGROUPS, O_RDONLY | O_DIRECTORY);
    must(handles->all_cgroups >= 0 || errno == ENOENT, "open " CGROUPS);
    must(socketpair(AF_UNIX, SOCK_STREAM, 0, handles->start_up) == 0, "make a socket");
    must(pipe(handles->brief) == 0, "make a pipe");
    must(pipe(handles->log) == 0, "make a pipe");
    /* The pipe is the profile's, so that the plugin can open /dev/stderr. */
    must(fchown(handles->log[SANDBOX_END], profile, profile) == 0, "give a pipe away");
    handles->launcher = (int)syscall(SYS_pidfd_open, getpid(), 0);
    must(handles->launcher >= 0, "watch the launcher");
}

/* Entering a cgroup needs root, and moving a process there later stalls for milliseconds. The
 * cgroup is made as the profile, so that the supervisor can write its limits. */
static pid_t fork_into_cgroup(int all_cgroups, uid_t profile) {
    char name[16];
    snprintf(name, sizeof name, "%d", getpid());
    unlinkat(all_cgroups, name, AT_REMOVEDIR); /* left by a killed launcher that had our pid */
    setfsuid(profile); /* it reports no error; if it failed, the supervisor would refuse */
    must(mkdirat(all_cgroups, name, 0700) == 0, "make a cgroup");
    setfsuid(0);
    int cgroup = openat(all_cgroups, name, O_RDONLY | O_CLOEXEC);
    must(cgroup >= 0, "open the cgroup");
    struct clone_args how = {.flags = CLONE_INTO_CGROUP, .exit_signal = SIGCHLD, .cgroup = cgroup};
    return (pid_t)syscall(SYS_clone3, &how, sizeof how);
}

/* Groups go first: changing them needs the privilege that the change of uid ends. */
static void drop_root(uid_t real, uid_t profile) {
    must(setgroups(0, NULL) == 0, "drop groups");
    must(setresgid(profile, profile, profile) == 0, "set the gid");
    must(setresuid(real, profile, profile) == 0, "set the uid");
    must(cap_set_proc(cap_init()) == 0, "drop capabilities"); /* a new set is empty */
}

/* ---- Without root ---- */

static void confirm_drop(uid_t wanted_real, uid_t profile) {
    id_t real, effective, saved;
    must(getresuid(&real, &effective, &saved) == 0, "read the uid");
    must(real == wanted_real && effective == profile && saved == profile, "confirm the uid");
    must(getresgid(&real, &effective, &saved) == 0, "read the gid");
    must(real == profile && effective == profile && saved == profile, "confirm the gid");
    must(getgroups(0, NULL) == 0, "confirm the groups");
    cap_t none = cap_init();
    must(cap_compare(cap_get_proc(), none) == 0, "confirm that root is gone");
    must(setuid(0) != 0, "confirm that root is gone");
}

static _Noreturn void become_sandbox(const struct request *request, const struct handles *handles,
    char *const caller_environment[]) {
    must(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0, "set no_new_privs");
    /* A session of its own has no terminal, and is one process group for the supervisor to kill. */
    must(setsid() >= 0, "start a session");
    /* Of the handles, bwrap inherits the sandbox's ends of start_up and log, and the pidfd. The
     * manifest and the brief are closed once used, and the others here. */
    must(close(handles->start_up[SUPERVISOR_END]) == 0, "close a socket");
    must(close(handles->brief[SUPERVISOR_END]) == 0, "close a pipe");
    must(close(handles->log[SUPERVISOR_END]) == 0, "close a pipe");
    if (request->has_cgroup)
        must(close(handles->all_cgroups) == 0, "close a folder");
    /* A pidfd starts as close-on-exec. */
    must(fcntl(handles->launcher, F_SETFD, 0) == 0, "keep a descriptor for the loader");

    struct plan plan = {.request = *request};
    read_manifest(&plan.manifest, format(MANIFEST_PATH, request->plugin), handles->manifest);
    make_plan(&plan);
    start_jail(&plan, handles->brief[SANDBOX_END], caller_environment);
}

/* It keeps our pid and command line, and sets no_new_privs itself: on some kernels an exec under
 * that flag would give it the caller's uid back. */
static _Noreturn void become_supervisor(
    const struct request *request, const struct handles *handles, char *const argv[]) {
    int request_fd = memory_file(request, sizeof *request);
    int handles_fd = memory_file(handles, sizeof *handles);
    char *const variables[] = {
        format("REQUEST_FD=%d", request_fd), format("HANDLES_FD=%d", handles_fd), NULL};
    check_program(SUPERVISOR);
    execve(SUPERVISOR, argv, variables);
    refuse("cannot execute " SUPERVISOR ": %m; reinstall it");
}

int main(int argc, char *argv[], char *caller_environment[]) {
    /* The parent is noted first: once the caller dies, getppid names another process. */
    struct request request = {
        .caller_pid = getppid(), .caller_uid = getuid(), .launcher_pid = getpid()};
    audited_request = &request;
    may_have_root = true;

    /* Root waits in the saved uid while we deal with what the caller controls. */
    must(seteuid(request.caller_uid) == 0, "set root aside");
    forget_caller();
    umask(022);
    if (argc == 2 && (same(argv[1], "--help") || same(argv[1], "--version")))
        return print_help_or_version(argv[1]);
    parse_command_line(&request, argc, argv);
    take_root_back();

    uid_t profile = request.profile.uid;
    struct handles handles = {.manifest = open_manifest(request.plugin)};
    open_handles(&handles, profile);
    request.has_cgroup = handles.all_cgroups >= 0;
    handles.sandbox = request.has_cgroup ? fork_into_cgroup(handles.all_cgroups, profile) : fork();
    must(handles.sandbox >= 0, "fork");

    bool is_child = handles.sandbox == 0;
    if (is_child) {
        audited_request = NULL; /* its refusals go to the supervisor, which logs them */
        must(dup2(handles.start_up[SANDBOX_END], STDERR_FILENO) >= 0, "reach the supervisor");
    }
    /* The parent keeps the caller's real uid, unless that is root's, so that the caller can signal
     * it. The caller can thus stop it too, so pid 1 of the jail also watches time and firewall. */
    uid_t real_uid = profile;
    if (!is_child && request.caller_uid != 0)
        real_uid = request.caller_uid;
    drop_root(real_uid, profile);

    /* ---- Root ends here, in both processes. ---- */

    must(prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) == 0, "turn off dumps");
    confirm_drop(real_uid, profile);
    may_have_root = false;
    /* A caller could otherwise stretch every wait of those that watch its sandbox. */
    must(prctl(PR_SET_TIMERSLACK, USUAL_SLACK_NS, 0, 0, 0) == 0, "reset the timer slack");
    must(chdir("/") == 0, "leave the caller's folder");
    if (is_child)
        become_sandbox(&request, &handles, caller_environment);
    else
        become_supervisor(&request, &handles, argv);
}
