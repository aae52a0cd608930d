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

static void take_root_back(void) {
    if (seteuid(0) == 0)
        return;
    if (prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 0)
        refuse("the caller's no_new_privs disables setuid; see mcp-launcher(1)");
    refuse("not setuid root, or on a nosuid mount; sudo make install, or mcp-admin setup");
}

/* The manifest may be root's alone to read. The child checks and reads it after the drop, and the
 * supervisor sees that it is not replaced meanwhile. */
static int open_manifest(const char *path) {
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
    if (fd < 0 && errno != ENOENT)
        refuse("cannot open %s: %m; make it a plain file of root's", path);
    return fd;
}

/* Only root can reach the folder of all cgroups by its path. The supervisor inherits it, and
 * become_sandbox closes it. */
static void open_handles(struct handles *handles, uid_t profile) {
    handles->all_cgroups = open(CGROUPS, O_RDONLY | O_DIRECTORY);
    must(handles->all_cgroups >= 0 || errno == ENOENT, "open " CGROUPS);
    must(socketpair(AF_UNIX, SOCK_STREAM, 0, handles->start_up) == 0, "make a socket");
    must(socketpair(AF_UNIX, SOCK_STREAM, 0, handles->lifeline) == 0, "make a socket");
    must(pipe(handles->log) == 0, "make a pipe");
    /* The pipe is the profile's, so that the plugin can open /dev/stderr. */
    must(fchown(handles->log[SANDBOX_END], profile, profile) == 0, "give a pipe away");
}

/* Entering a cgroup needs root, and moving a process there later stalls for milliseconds. The
 * cgroup is made as the profile, so that the supervisor can write its limits. */
static pid_t fork_into_cgroup(int all_cgroups, uid_t profile) {
    char name[16];
    snprintf(name, sizeof name, "%d", getpid());
    unlinkat(all_cgroups, name, AT_REMOVEDIR); /* left by a killed launcher that had our pid */
    setfsuid(profile);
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
    must(cap_set_proc(cap_init()) == 0, "drop capabilities");
}

/* ---- Without root ---- */

static void confirm_drop(uid_t wanted_real, uid_t profile) {
    uid_t real, effective, saved;
    must(getresuid(&real, &effective, &saved) == 0, "read the uid");
    must(real == wanted_real && effective == profile && saved == profile, "confirm the uid");
    must(getresgid(&real, &effective, &saved) == 0, "read the gid");
    must(real == profile && effective == profile && saved == profile, "confirm the gid");
    must(getgroups(0, NULL) == 0, "confirm the groups");
    must(cap_compare(cap_get_proc(), cap_init()) == 0, "confirm that root is gone");
    must(setuid(0) != 0, "confirm that root is gone");
}

static _Noreturn void become_sandbox(const struct request *request, const struct handles *handles,
    const char *manifest_path, char *const caller_environment[]) {
    must(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0, "set no_new_privs");
    /* A session of its own has no terminal, and is one process group for the supervisor to kill. */
    must(setsid() >= 0, "start a session");
    must(close(handles->start_up[SUPERVISOR_END]) == 0, "close a socket");
    must(close(handles->lifeline[SUPERVISOR_END]) == 0, "close a socket");
    if (request->has_cgroup)
        must(close(handles->all_cgroups) == 0, "close a folder");

    struct plan plan = {.request = *request};
    read_manifest(&plan.manifest, manifest_path, handles->manifest);
    make_plan(&plan);
    start_jail(&plan, handles->lifeline[SANDBOX_END], caller_environment);
}

/* It keeps our pid and command line, and sets no_new_privs itself: on some kernels an exec under
 * that flag would give it the caller's uid back. */
static _Noreturn void become_supervisor(
    const struct request *request, const struct handles *handles, char *const argv[]) {
    char *const variables[] = {format("REQUEST_FD=%d", memory_file(request, sizeof *request)),
        format("HANDLES_FD=%d", memory_file(handles, sizeof *handles)), NULL};
    check_program(SUPERVISOR);
    execve(SUPERVISOR, argv, variables);
    refuse("cannot execute " SUPERVISOR ": %m; reinstall it");
}

int main(int argc, char *argv[], char *caller_environment[]) {
    /* The parent is noted first: once the caller dies, getppid names another process. */
    struct request request = {
        .caller_pid = getppid(), .caller_uid = getuid(), .launcher_pid = getpid()};
    audited_request = &request;

    /* Root waits in the saved uid while we deal with what the caller controls. */
    must(seteuid(request.caller_uid) == 0, "set root aside");
    forget_caller();
    umask(022);
    parse_command_line(&request, argc, argv);
    if (request.help || request.version)
        return dprintf(STDOUT_FILENO, "%s\n", request.help ? USAGE : VERSION_LINE) > 0 ? 0 : 1;
    take_root_back();

    uid_t profile = request.profile.uid;
    char manifest_path[sizeof MANIFEST_PATH + MAX_NAME];
    snprintf(manifest_path, sizeof manifest_path, MANIFEST_PATH, request.plugin);
    struct handles handles = {.manifest = open_manifest(manifest_path)};
    open_handles(&handles, profile);
    request.has_cgroup = handles.all_cgroups >= 0;
    handles.sandbox = request.has_cgroup ? fork_into_cgroup(handles.all_cgroups, profile) : fork();
    must(handles.sandbox >= 0, "fork");

    bool is_child = handles.sandbox == 0;
    /* The supervisor keeps the caller's real uid, so that the caller can signal it, but never uid
     * 0. */
    bool caller_must_signal = !is_child && request.caller_uid != 0;
    uid_t real_uid = caller_must_signal ? request.caller_uid : profile;
    if (is_child) {
        audited_request = NULL; /* its refusals go to the supervisor, which logs them */
        must(dup2(handles.start_up[SANDBOX_END], STDERR_FILENO) >= 0, "reach the supervisor");
    }
    drop_root(real_uid, profile);

    /* ---- Root ends here, in both processes. ---- */

    must(prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) == 0, "turn off dumps");
    confirm_drop(real_uid, profile);
    /* A caller could otherwise stretch every wait of those that watch its sandbox. */
    must(prctl(PR_SET_TIMERSLACK, USUAL_SLACK_NS, 0, 0, 0) == 0, "reset the timer slack");
    must(chdir("/") == 0, "leave the caller's folder");
    if (is_child)
        become_sandbox(&request, &handles, manifest_path, caller_environment);
    become_supervisor(&request, &handles, argv);
}
