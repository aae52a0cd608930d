/* The parent, already without root: let the sandbox start, pass signals on, see it gone. */
#include "launcher.h"
#include <dirent.h>
#include <time.h>

enum { SANDBOX, CALLER, SIGNALS, OUTPUT, REPORT, LOG, WATCH_COUNT };

static struct pollfd watch[WATCH_COUNT];
static char report[4096]; /* what came up the control socket */
static bool started;
static pid_t logger;

static long long now_ms(void) {
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

/* 0 if the datagram left, or else the error. Only a firewall gives EPERM. */
static int send_probe(const void *address, socklen_t size) {
    int fd = socket(((const struct sockaddr *)address)->sa_family, SOCK_DGRAM, 0);
    int error = fd < 0 || sendto(fd, "", 0, 0, address, size) < 0 ? errno : 0;
    close(fd);
    return error;
}

/* The family whose rules are not in force, or NULL. We have the profile's effective uid. */
static const char *unguarded_family(void) {
    struct sockaddr_in v4 = {AF_INET, htons(FIREWALL_PROBE_PORT), {htonl(INADDR_LOOPBACK)}, {0}};
    struct sockaddr_in6 v6 = {AF_INET6, htons(FIREWALL_PROBE_PORT), 0, IN6ADDR_LOOPBACK_INIT, 0};
    if (send_probe(&v4, sizeof v4) != EPERM)
        return "IPv4";
    int error = send_probe(&v6, sizeof v6);
    /* With IPv6 turned off there is no ::1 to send to, and no other address to send from. */
    bool no_route = error == EADDRNOTAVAIL || error == ENETUNREACH;
    bool off = error == EAFNOSUPPORT || (no_route && !*read_text(AT_FDCWD, "/proc/net/if_inet6"));
    return error == EPERM || off ? NULL : "IPv6";
}

static void start_watching(pid_t caller, pid_t sandbox) {
    static const int forwarded[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT(forwarded); i++)
        sigaddset(&signals, forwarded[i]);
    /* A pidfd follows the calling process; a parent-death signal would follow its thread. The
     * parent is 0 when it is outside our pid namespace, and then cannot be watched. */
    watch[CALLER] = (struct pollfd){(int)syscall(SYS_pidfd_open, caller, 0), POLLIN, 0};
    watch[SANDBOX] = (struct pollfd){(int)syscall(SYS_pidfd_open, sandbox, 0), POLLIN, 0};
    watch[SIGNALS] = (struct pollfd){signalfd(-1, &signals, 0), POLLIN, 0};
    watch[OUTPUT] = (struct pollfd){STDOUT_FILENO, 0, 0};
    watch[REPORT] = (struct pollfd){handles.control[0], POLLIN, 0};
    watch[LOG] = (struct pollfd){handles.log[0], POLLIN, 0};
    /* A caller that died before we began shows only by its end of stdout. */
    if (getppid() != caller || poll(&watch[OUTPUT], 1, 0) != 0)
        refuse(EXIT_REFUSED, "the caller has gone or closed stdout; keep it open");
    must((!caller || watch[CALLER].fd >= 0) && watch[SANDBOX].fd >= 0 && watch[SIGNALS].fd >= 0,
        "watch processes");
    must(prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0, "adopt orphans");
}

/* Removes the empty cgroups of launchers that are gone, and in the end our own. */
static void sweep_cgroups(int all_cgroups, pid_t finished) {
    DIR *folder = fdopendir(openat(all_cgroups, ".", O_RDONLY));
    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        pid_t owner = (pid_t)strtol(entry->d_name, NULL, 10);
        if (owner > 0 && (owner == finished || (kill(owner, 0) != 0 && errno == ESRCH)))
            unlinkat(all_cgroups, entry->d_name, AT_REMOVEDIR);
    }
    if (folder)
        closedir(folder);
}

/* Warnings, say from ld.so, may come before the loader's NUL. */
static void read_report(void) {
    char *end = report + strlen(report);
    ssize_t size = recv(watch[REPORT].fd, end, report + sizeof report - 1 - end, MSG_DONTWAIT);
    if (size > (ssize_t)strlen(end)) {
        started = true;
        audit("launch", "");
    }
    if (started || size <= 0)
        watch[REPORT].fd = -1;
}

/* Returns only on failure. */
static void become_helper(const char *argv[]) {
    if (close_range(3, ~0U, 0) == 0)
        execve(argv[0], (char *const *)argv, (char *const[]){NULL});
}

/* With that stdin, and without the caller's uid. */
pid_t run_helper(const char *argv[], int input) {
    pid_t helper = fork();
    if (helper == 0 && dup2(input, STDIN_FILENO) == 0 && setresuid(geteuid(), -1, -1) == 0)
        become_helper(argv);
    must(helper != 0, "start a helper");
    return helper;
}

/* The plugin's stderr is hostile and the client may never read it, so a process of its own handles
 * it. It starts with the first byte: a quiet plugin costs nothing. */
static void start_logger(void) {
    const char *argv[] = {LOGGER, audit_subject(),
        format("%ld", handles.settings->limits[LOG_LINES]),
        format("%ld", handles.settings->limits[LOG_LINE_BYTES]), NULL};
    if (poll(&watch[LOG], 1, 0) > 0 && (watch[LOG].revents & POLLIN))
        logger = run_helper(argv, watch[LOG].fd);
    close(watch[LOG].fd);
    watch[LOG].fd = -1;
}

/* Returns why we ended the sandbox, or "" if it ended by itself. */
static const char *wait_for_end(void) {
    const long *timeout = &handles.settings->limits[TIMEOUT_SECONDS]; /* the child fills it in */
    bool timed_out = false;
    for (long long began = now_ms(), deadline = LLONG_MAX; now_ms() < deadline;) {
        struct signalfd_siginfo signal = {0};
        if (poll(watch, WATCH_COUNT, TICK_MS) < 0 || watch[SANDBOX].revents)
            return timed_out ? "timeout" : "";
        if (watch[CALLER].revents ||
            (watch[SIGNALS].revents && read(watch[SIGNALS].fd, &signal, sizeof signal) < 0))
            return "caller";
        if (watch[REPORT].revents)
            read_report();
        else if (started && request.profile->networked && unguarded_family())
            return "firewall";
        if (watch[LOG].revents)
            start_logger();
        if (deadline == LLONG_MAX && *timeout && (now_ms() - began) / 1000 >= *timeout) {
            timed_out = true;
            signal.ssi_signo = SIGTERM;
        }
        if (signal.ssi_signo)
            send(handles.control[0], &(char){(char)signal.ssi_signo}, 1, MSG_DONTWAIT);
        if (deadline == LLONG_MAX && (signal.ssi_signo || watch[OUTPUT].revents)) {
            deadline = now_ms() + GRACE_MS;
            watch[OUTPUT].fd = -1;
        }
    }
    return timed_out ? "timeout" : "grace";
}

/* The group holds bwrap and the loader, whose death as pid 1 takes every other process along. */
static int end_sandbox(pid_t sandbox) {
    int status = SIGKILL;
    shutdown(handles.control[0], SHUT_WR);
    kill(sandbox, SIGKILL); /* in case it has not made the group yet */
    kill(-sandbox, SIGKILL);
    waitpid(sandbox, &status, 0);
    while (waitpid(-sandbox, NULL, 0) > 0)
        continue;
    read_report();
    start_logger();
    if (logger > 0 && kill(logger, SIGUSR1) == 0) /* it finishes within a second or so */
        waitpid(logger, NULL, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static _Noreturn void refuse_as_reported(int status) {
    static const char ours[] = PROGRAM ": ";
    if (*report && report[strlen(report) - 1] == '\n')
        report[strlen(report) - 1] = '\0';
    if (strncmp(report, ours, strlen(ours)) == 0)
        refuse(status == EXIT_NO_PLUGIN ? status : EXIT_REFUSED, "%s", report + strlen(ours));
    refuse(EXIT_REFUSED, "the sandbox did not start (%.500s); see DIAGNOSTICS in mcp-launcher(1)",
        *report ? report : "it was killed");
}

/* Runs while the child plans the jail. The child does nothing until supervise() sends a byte. */
static void check_host(void) {
    /* Before 5.14, RLIMIT_NPROC counts all of a profile's sandboxes as one. */
    if (strverscmp(read_text(AT_FDCWD, "/proc/sys/kernel/osrelease"), "5.14") < 0)
        refuse(EXIT_REFUSED, "the kernel is too old or has no /proc; use Linux 5.14 or later");
    for (const char *const *path = PROGRAMS; *path; path++)
        if (!exists_trusted(*path, &(struct stat){0}))
            refuse(EXIT_REFUSED, "%s is missing; install bubblewrap and mcp-launcher", *path);
    for (int fd = 0; fd <= 2; fd++)
        check_stdio(fd);
    const char *family = request.profile->networked && !request.dry_run ? unguarded_family() : NULL;
    if (family)
        refuse(EXIT_REFUSED, "the %s firewall rules are not in force; run 'sudo mcp-admin setup'",
            family);
}

int supervise(pid_t sandbox) {
    sweep_cgroups(handles.all_cgroups, 0);
    check_host();
    start_watching(request.caller_pid, sandbox);
    must(write(handles.control[0], "", 1) == 1 || errno == EPIPE, "start the sandbox");

    const char *stopped_by = wait_for_end();
    int status = end_sandbox(sandbox);
    const char *memory_events = read_text(handles.cgroup, "memory.events");
    sweep_cgroups(handles.all_cgroups, getpid());
    if (!started && (!request.dry_run || status != 0))
        refuse_as_reported(status);

    /* Nothing is left to guard. Working out why it ended, and saying so, is for a helper. */
    status = same(stopped_by, "timeout") ? EXIT_TIMEOUT : status;
    if (started)
        become_helper((const char *[]){LAST_WORDS, audit_subject(), request.plugin,
            format("%d", status), stopped_by, memory_events,
            format("%ld", handles.settings->limits[CPU_SECONDS]), NULL});
    return status;
}
