/* The setuid program: forget the caller, fork, give up root. Read main first. */
#include "launcher.h"
#include <grp.h>
#include <stdarg.h>
#include <sys/capability.h>
#include <sys/statvfs.h>

static const char USAGE[] =
    "usage: mcp-launcher --profile=NAME --plugin=NAME [--instance=NAME] [--dry-run]\n"
    "Runs an MCP plugin from " PLUGIN_DIR " in a sandbox, over stdio. See mcp-launcher(1).\n"
    "  --profile   disconnected (no network), local (host and LAN) or external (Internet)\n"
    "  --instance  keeps apart the teams or users behind one caller\n"
    "  --dry-run   prints what the plugin would get, and starts nothing";

void refuse(int status, const char *cause_and_fix, ...) {
    char line[1024];
    va_list args;
    va_start(args, cause_and_fix);
    vsnprintf(line, sizeof line, cause_and_fix, args);
    va_end(args);
    fprintf(stderr, PROGRAM ": %s\n", harmless(line));
    _exit(status);
}

void must(bool succeeded, const char *action) {
    if (!succeeded)
        refuse(EXIT_REFUSED, "cannot %s: %m; see DIAGNOSTICS in mcp-launcher(1)", action);
}

/* Nothing is ever truncated, nor freed: the process soon execs or exits. */
char *format(const char *pattern, ...) {
    char *text = NULL;
    va_list args;
    va_start(args, pattern);
    must(vasprintf(&text, pattern, args) >= 0, "allocate memory");
    va_end(args);
    return text;
}

static void forget_caller(void) {
    must(close_range(3, ~0U, 0) == 0, "close inherited descriptors");
    for (int fd = 0; fd <= 2; fd++)
        must(fcntl(fd, F_GETFD) >= 0 || open("/dev/null", O_RDWR) == fd, "open /dev/null");
    must(clearenv() == 0 && chdir("/") == 0, "leave the caller's environment");
    umask(022);

    /* Every signal stays blocked until the plugin starts. The raw call also resets the two that
     * libc keeps to itself; all zeros is SIG_DFL on every architecture. */
    static const long default_action[8];
    sigset_t all;
    sigfillset(&all);
    must(sigprocmask(SIG_SETMASK, &all, NULL) == 0, "block signals");
    for (int number = 1; number < NSIG; number++)
        if (number != SIGKILL && number != SIGSTOP)
            must(!syscall(SYS_rt_sigaction, number, default_action, 0, NSIG / 8), "reset signals");
}

static _Noreturn void refuse_without_root(void) {
    struct statvfs filesystem;
    if (prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1)
        refuse(EXIT_REFUSED,
            "the caller set no_new_privs, which disables setuid; start the "
            "client without it (NoNewPrivileges=no), see mcp-launcher(1)");
    if (statvfs("/proc/self/exe", &filesystem) == 0 && (filesystem.f_flag & ST_NOSUID))
        refuse(EXIT_REFUSED, "the launcher is on a nosuid mount; install it under another PREFIX");
    refuse(EXIT_REFUSED, "not setuid root; run 'sudo make install', then use mcp-launcher");
}

/* It may hold secrets and be root's alone to read. It is checked and read after the drop. */
static int open_manifest(const char *plugin) {
    const char *path = format(PLUGIN_DIR "/%s.conf", plugin);
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0 && errno != ENOENT)
        refuse(EXIT_REFUSED, "cannot open %s: %m; make it a plain file of root's", path);
    return fd;
}

/* Groups go first: changing them needs the privilege that the uid change ends. */
static void drop_root(uid_t real, uid_t profile) {
    cap_t none = cap_init();
    must(setgroups(0, NULL) == 0, "drop groups");
    must(setresgid(profile, profile, profile) == 0, "set the gid");
    must(setresuid(real, profile, profile) == 0, "set the uid");
    must(none && cap_set_proc(none) == 0, "drop capabilities");
    must(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0, "set no_new_privs");
    must(prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) == 0, "turn off dumps");

    uid_t r, e, s;
    must(!getresuid(&r, &e, &s) && r == real && e == profile && s == profile, "confirm the uid");
    must(!getresgid(&r, &e, &s) && r == profile && e == r && s == r, "confirm the gid");
    must(getgroups(0, NULL) == 0, "confirm the groups");
    must(cap_compare(cap_get_proc(), none) == 0 && setuid(0) != 0, "confirm that root is gone");
}

int main(int argc, char *argv[], char *caller_environment[]) {
    /* First of all: once the caller dies, getppid names another process. */
    struct request request = {
        .caller_pid = getppid(), .caller_uid = getuid(), .caller_environment = caller_environment};
    int control[2];

    forget_caller();
    parse_command_line(&request, argc, argv);
    if (request.help || request.version)
        return dprintf(1, "%s\n", request.help ? USAGE : PROGRAM " " VERSION) < 0 ? EXIT_REFUSED
                                                                                  : 0;
    if (geteuid() != 0)
        refuse_without_root();
    uid_t caller = request.caller_uid, profile = request.profile->uid;

    int manifest = open_manifest(request.plugin);
    int plugin_stderr = dup(STDERR_FILENO);
    must(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, control) == 0, "make a socket pair");
    pid_t sandbox = fork();
    must(sandbox > 0 || (sandbox == 0 && dup2(control[1], CONTROL) == CONTROL), "fork");
    /* The supervisor keeps the caller as its real uid, so that the caller can signal it. */
    drop_root(sandbox == 0 || caller == 0 ? profile : caller, profile);

    /* ---- Root ends here, in both processes. ---- */

    must(close(control[sandbox == 0 ? 0 : 1]) == 0, "close a socket");
    if (sandbox == 0)
        start_sandbox(&request, manifest, plugin_stderr);
    return supervise(&request, sandbox, control[0]);
}
