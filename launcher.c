/* The setuid program: forget the caller, fork, give up root. Read main first. */
#include "launcher.h"
#include <grp.h>
#include <linux/sched.h>
#include <stdarg.h>
#include <sys/capability.h>
#include <sys/fsuid.h>
#include <sys/un.h>

static const char USAGE[] =
    "usage: mcp-launcher --profile=NAME --plugin=NAME [--instance=NAME] [--dry-run]\n"
    "Runs an MCP plugin from " PLUGIN_DIR " in a sandbox, over stdio. The profiles are\n"
    "disconnected, local (this host and its LAN) and external (the Internet). See mcp-launcher(1).";

#define NO_NEW_PRIVS "the caller's no_new_privs disables setuid; see mcp-launcher(1)"
#define NOT_SETUID "not setuid root, or on a nosuid mount; sudo make install, or mcp-admin setup"

struct request request;
struct handles handles;
static bool root_is_gone;

/* The JSON members that every event has. Only names that passed their check are in the request. */
const char *audit_subject(void) {
    static char text[256];
    snprintf(text, sizeof text,
        "\"pid\":%d,\"caller_uid\":%u,\"profile\":\"%s\",\"plugin\":\"%s\",\"instance\":\"%s\"",
        request.launcher_pid, request.caller_uid, request.profile ? request.profile->name : "",
        request.plugin ? request.plugin : "", request.instance ? request.instance : "");
    return text;
}

/* Not syslog(3), which reads time zone files and can wait for ever. The cause is harmless(),
 * and is cut only between characters. */
void audit(const char *operation, const char *cause) {
    static const struct sockaddr_un address = {AF_UNIX, "/dev/log"};
    char event[2560];
    int size = snprintf(event, 512, AUDIT_HEAD "\"cause\":\"", operation, audit_subject());
    for (; *cause && (size < 2500 || (*cause & 0xc0) == 0x80); cause++)
        size += sprintf(event + size, strchr("\"\\\t", *cause) ? "\\u%04x" : "%c", *cause);
    size += sprintf(event + size, "\"}");
    int fd = socket(AF_UNIX, SOCK_DGRAM, 0);
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){0, 200000}, sizeof(struct timeval));
    sendto(fd, event, size, 0, (const void *)&address, sizeof address);
    close(fd);
}

void refuse(int status, const char *cause_and_fix, ...) {
    char line[1024];
    va_list args;
    va_start(args, cause_and_fix);
    vsnprintf(line, sizeof line, cause_and_fix, args);
    va_end(args);
    close_range(3, ~0U, 0); /* a refusal has no use for what root opened, nor for root */
    if (!root_is_gone && setreuid(getuid(), getuid()) != 0)
        _exit(status);
    harmless(line);
    if (getpid() == request.launcher_pid) /* the child's refusal goes through the supervisor */
        audit("refused", line);
    if (poll(&(struct pollfd){STDERR_FILENO, POLLOUT, 0}, 1, 500) != 0) /* it may never be read */
        fprintf(stderr, PROGRAM ": %s\n", line);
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

/* A small file of the kernel's, until the next call; empty if it cannot be read. */
char *read_text(int folder, const char *path) {
    static char text[MAX_MANIFEST];
    int fd = openat(folder, path, O_RDONLY);
    ssize_t size = 0;
    for (ssize_t more; (more = read(fd, text + size, sizeof text - 1 - size)) > 0;)
        size += more;
    text[size] = '\0';
    close(fd);
    return text;
}

static void forget_caller(void) {
    must(close_range(3, ~0U, 0) == 0, "close descriptors (is Linux older than 5.14?)");
    for (int fd = 0; fd <= 2; fd++)
        must(fcntl(fd, F_GETFD) >= 0 || open("/dev/null", O_RDWR) == fd, "open /dev/null");
    must(clearenv() == 0 && chdir("/") == 0, "leave the caller's environment");
    umask(022);

    /* Signals stay blocked, for signalfd to read, in all but the plugin. The raw call also resets
     * the two that libc keeps to itself; all zeros is SIG_DFL on every architecture. */
    static const long default_action[8];
    sigset_t all;
    sigfillset(&all);
    must(sigprocmask(SIG_SETMASK, &all, NULL) == 0, "block signals");
    for (int number = 1; number < NSIG; number++)
        if (number != SIGKILL && number != SIGSTOP)
            must(!syscall(SYS_rt_sigaction, number, default_action, 0, NSIG / 8), "reset signals");
}

/* Made as the profile, which can then write the limits. Only root can reach the folder of all
 * cgroups by its path, so these two descriptors are the only way in, and no plugin inherits them.
 */
static void make_cgroup(uid_t profile) {
    const char *name = format("%d", getpid());
    handles.cgroup = handles.all_cgroups = open(CGROUPS, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (handles.all_cgroups < 0 && errno == ENOENT)
        return;
    unlinkat(handles.all_cgroups, name, AT_REMOVEDIR); /* left by a killed launcher with our pid */
    setfsuid(profile);
    must(mkdirat(handles.all_cgroups, name, 0700) == 0, "make a cgroup");
    setfsuid(0);
    handles.cgroup = openat(handles.all_cgroups, name, O_RDONLY | O_CLOEXEC);
    must(handles.cgroup >= 0, "open the cgroup");
}

static void open_handles(uid_t profile) {
    /* The manifest may be root's alone to read. It is checked and read after the drop. */
    const char *path = format(PLUGIN_DIR "/%s.conf", request.plugin);
    handles.manifest = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (handles.manifest < 0 && errno != ENOENT)
        refuse(EXIT_REFUSED, "cannot open %s: %m; make it a plain file of root's", path);
    make_cgroup(profile);
    must(!socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, handles.control), "make a socket");
    /* The pipe is the profile's, so that the plugin can open /dev/stderr. */
    must(pipe(handles.log) == 0 && fchown(handles.log[0], profile, profile) == 0, "make a pipe");
    handles.settings = mmap(
        NULL, sizeof(struct settings), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    must(handles.settings != MAP_FAILED, "allocate memory");
}

/* Entering a cgroup needs root, and moving a process there later stalls for milliseconds. */
static pid_t fork_into(int cgroup) {
    struct clone_args how = {.flags = CLONE_INTO_CGROUP, .exit_signal = SIGCHLD, .cgroup = cgroup};
    return cgroup < 0 ? fork() : (pid_t)syscall(SYS_clone3, &how, sizeof how);
}

/* Groups go first: changing them needs the privilege that the uid change ends. */
static void drop_root(uid_t real, uid_t profile) {
    cap_t none = cap_init();
    must(setgroups(0, NULL) == 0, "drop groups");
    must(setresgid(profile, profile, profile) == 0, "set the gid");
    must(setresuid(real, profile, profile) == 0, "set the uid");
    root_is_gone = true;
    must(none && cap_set_proc(none) == 0, "drop capabilities");
    must(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0, "set no_new_privs");
    must(prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) == 0, "turn off dumps");

    uid_t r, e, s;
    must(!getresuid(&r, &e, &s) && r == real && e == profile && s == profile, "confirm the uid");
    must(!getresgid(&r, &e, &s) && r == profile && e == r && s == r, "confirm the gid");
    must(getgroups(0, NULL) == 0, "confirm the groups");
    must(cap_compare(cap_get_proc(), none) == 0 && setuid(0) != 0, "confirm that root is gone");
}

static void read_request(int argc, char *argv[]) {
    forget_caller();
    parse_command_line(argc, argv);
    if (request.help || request.version)
        exit(puts(request.help ? USAGE : PROGRAM " " VERSION) < 0 || fflush(stdout) != 0);
}

int main(int argc, char *argv[], char *caller_environment[]) {
    request.caller_pid = getppid(); /* first: once the caller dies, this names another process */
    request.caller_uid = getuid();
    request.launcher_pid = getpid();
    request.caller_environment = caller_environment;

    /* Root waits in the saved uid while we deal with what the caller controls. */
    must(seteuid(request.caller_uid) == 0, "set root aside");
    read_request(argc, argv);
    if (seteuid(0) != 0)
        refuse(EXIT_REFUSED, prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) ? NO_NEW_PRIVS : NOT_SETUID);
    uid_t caller = request.caller_uid, profile = request.profile->uid;

    open_handles(profile);
    pid_t sandbox = fork_into(handles.cgroup);
    must(sandbox > 0 || (sandbox == 0 && dup2(handles.control[1], CONTROL) == CONTROL), "fork");
    /* The supervisor keeps the caller as its real uid, so that the caller can signal it; root
     * can do that anyway. */
    drop_root(sandbox == 0 || caller == 0 ? profile : caller, profile);

    /* ---- Root ends here, in both processes. ---- */

    int theirs = sandbox == 0 ? 0 : 1;
    must(close(handles.control[theirs]) == 0 && close(handles.log[theirs]) == 0, "close files");
    if (sandbox == 0)
        start_sandbox();
    return supervise(sandbox);
}
