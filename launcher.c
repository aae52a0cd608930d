/* The setuid program: check the command line, open the manifest, make the cgroup, fork, and give up
 * root. Read main first. tests/proof/README.md says what is proved of it. */
#include "lib/refuse.h"
#include "lib/trust.h"
#include "validate.h"
#include <grp.h>
#include <linux/sched.h>
#include <signal.h>
#include <sys/capability.h>
#include <sys/fsuid.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>

enum { USUAL_SLACK_NS = 50000 };

static const char VERSION_LINE[] = PROGRAM " " VERSION;
static const char USAGE[] =
    "usage: mcp-launcher --profile=NAME --plugin=NAME [--instance=NAME] [--dry-run [--json]]\n"
    "       mcp-launcher --profile=NAME --plugin=NAME --homes | --instance=NAME --erase\n"
    "Runs an MCP plugin from " PLUGIN_DIR " in a sandbox, over stdio. The profiles are\n"
    "disconnected, local (this host and its LAN) and external (the Internet). See mcp-launcher(1).";

static const struct sigaction AS_USUAL = {.sa_handler = SIG_DFL};

static struct request request;
static struct handles handles;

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
    must(sigaction(SIGCHLD, &AS_USUAL, NULL) == 0, "wait for children");
}

static int print_help_or_version(const char *flag) {
    keep_only_real_uid();
    /* ---- Root ends here. ---- */
    const char *text = same(flag, "--help") ? USAGE : VERSION_LINE;
    if (dprintf(STDOUT_FILENO, "%s\n", text) < 0)
        return EXIT_FAILURE;
    return EXIT_SUCCESS;
}

static _Noreturn void refuse_for_lack_of_root(void) {
    keep_only_real_uid();
    /* ---- Root ends here. ---- */
    if (prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 0)
        refuse("not-setuid",
            "no_new_privs disables setuid; launch by systemd-run --user, or by mcp-admin serve");
    refuse("not-setuid",
        "not setuid root, or on a nosuid mount; sudo make install, or mcp-admin setup");
}

/* The manifest may be root's alone to read. The jail builder checks and reads it, and the
 * supervisor sees that it is not replaced meanwhile. */
static void open_manifest(void) {
    char path[sizeof MANIFEST_PATH + MAX_NAME] = "";
    snprintf(path, sizeof path, MANIFEST_PATH, request.plugin);
    handles.manifest = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
    if (handles.manifest < 0 && errno != ENOENT)
        refuse("bad-manifest", "cannot open %s: %m; make it a plain file of root's", path);
}

static void open_handles(uid_t profile) {
    /* Only root can reach this folder by its path. Through the descriptor, a profile can make a
     * cgroup there, and change that of any sandbox of the same profile. Only the supervisor keeps
     * it. A host may have no such folder. */
    handles.all_cgroups = open(CGROUPS, O_RDONLY | O_DIRECTORY);
    request.has_cgroup = handles.all_cgroups >= 0;
    must(request.has_cgroup || errno == ENOENT, "open " CGROUPS);
    must(socketpair(AF_UNIX, SOCK_STREAM, 0, handles.start_up) == 0, "make a socket");
    must(pipe(handles.config) == 0, "make a pipe");
    must(pipe(handles.notes) == 0, "make a pipe");
    must(pipe(handles.log) == 0, "make a pipe");
    /* The pipe is the profile's, so that the plugin can open /dev/stderr. */
    must(fchown(handles.log[SANDBOX_END], profile, profile) == 0, "give a pipe away");
    handles.launcher = (int)syscall(SYS_pidfd_open, request.launcher_pid, 0);
    must(handles.launcher >= 0, "watch the launcher");
}

/* Entering a cgroup needs root, and moving a process there later stalls for milliseconds. The
 * cgroup is made as the profile, so that the supervisor can write its limits. */
static pid_t fork_into_cgroup(int all_cgroups, uid_t profile) {
    char name[16] = "";
    snprintf(name, sizeof name, "%d", request.launcher_pid);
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

static void write_bytes(FILE *out, const void *bytes, size_t size) {
    must(fwrite(bytes, size, 1, out) == 1, "write a file in memory");
}

/* The caller's variables go in a file, as data: in an environment they would steer ld.so. */
static void write_hand_over(FILE *out, char *const variables[]) {
    const struct hand_over head = {request, handles};
    const size_t size = sizeof head;
    size_t count = 0;
    while (variables[count])
        count++;
    write_bytes(out, &size, sizeof size);
    write_bytes(out, &head, size);
    write_bytes(out, &count, sizeof count);
    for (size_t i = 0; i < count; i++)
        write_bytes(out, variables[i], strlen(variables[i]) + 1);
    must(fseek(out, 0, SEEK_SET) == 0, "write a file in memory");
}

static _Noreturn void hand_over_to(const char *program, char *const argv[], char *const data[]) {
    int fd = memfd_create(PROGRAM, 0);
    must(fd >= 0, "make a file in memory");
    FILE *out = fdopen(fd, "w");
    must(out != NULL, "allocate memory");
    write_hand_over(out, data);
    char variable[sizeof HAND_OVER_FD + 16] = "";
    snprintf(variable, sizeof variable, HAND_OVER_FD "=%d", fd);
    char *const environment[] = {variable, NULL};
    check_program(program);
    execve(program, argv, environment);
    refuse("bad-install", "cannot execute %s: %m; reinstall it", program);
}

static _Noreturn void become_builder(char *const caller_environment[]) {
    char *const argv[] = {JAIL_BUILDER, NULL};
    must(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0, "set no_new_privs");
    if (request.has_cgroup)
        must(close(handles.all_cgroups) == 0, "close a folder");
    /* A pidfd starts as close-on-exec. */
    must(fcntl(handles.launcher, F_SETFD, 0) == 0, "keep a descriptor for the loader");
    hand_over_to(JAIL_BUILDER, argv, caller_environment);
}

/* It keeps our pid and command line, and sets no_new_privs itself: on some kernels an exec under
 * that flag would give it the caller's uid back. */
static _Noreturn void become_supervisor(char *const argv[]) {
    char *const no_variables[] = {NULL};
    hand_over_to(SUPERVISOR, argv, no_variables);
}

int main(int argc, char *argv[], char *caller_environment[]) {
    /* The parent is noted first: once the caller dies, getppid names another process. */
    request =
        (struct request){.caller_pid = getppid(), .caller_uid = getuid(), .launcher_pid = getpid()};
    audited_request = &request;
    command_line = argv;
    may_have_root = true;

    /* Root waits in the saved uid while we deal with what the caller controls. */
    must(seteuid(getuid()) == 0, "set root aside");
    forget_caller();
    umask(022);
    if (argc == 2 && (same(argv[1], "--help") || same(argv[1], "--version")))
        return print_help_or_version(argv[1]);
    parse_command_line(&request, argc, argv);
    if (seteuid(0) != 0)
        refuse_for_lack_of_root();

    const uid_t profile = request.profile.uid;
    open_manifest();
    open_handles(profile);
    handles.sandbox = request.has_cgroup ? fork_into_cgroup(handles.all_cgroups, profile) : fork();
    must(handles.sandbox >= 0, "fork");

    const bool is_child = handles.sandbox == 0;
    if (is_child) {
        audited_request = NULL; /* its refusals go to the supervisor, which logs them */
        must(dup2(handles.start_up[SANDBOX_END], STDERR_FILENO) >= 0, "reach the supervisor");
    }
    /* The parent keeps the caller's real uid, unless that is root's, so that the caller can signal
     * it. The caller can thus stop it too, so pid 1 of the jail also watches time and firewall. */
    uid_t real_uid = profile;
    if (!is_child && getuid() != 0)
        real_uid = getuid();
    drop_root(real_uid, profile);

    /* ---- Root ends here, in both processes. ---- */

    must(prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) == 0, "turn off dumps");
    confirm_drop(real_uid, profile);
    may_have_root = false;
    /* A caller could otherwise stretch every wait of those that watch its sandbox. */
    must(prctl(PR_SET_TIMERSLACK, USUAL_SLACK_NS, 0, 0, 0) == 0, "reset the timer slack");
    /* Unlike libc's, this getcwd looks at no folder. If it fails, the text stays empty. */
    syscall(SYS_getcwd, request.working_folder, MAX_WORKING_FOLDER + 1);
    must(chdir("/") == 0, "leave the caller's folder");
    if (is_child)
        become_builder(caller_environment);
    else
        become_supervisor(argv);
}
