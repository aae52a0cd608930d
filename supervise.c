/* The parent, already without root: let the sandbox start, pass signals on, see it gone. */
#include "launcher.h"
#include <sys/signalfd.h>
#include <time.h>

enum { SANDBOX, CALLER, SIGNALS, OUTPUT, WATCH_COUNT };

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

/* With IPv6 turned off there is no ::1 to send to, and no other address to send from. */
static bool has_ipv6_address(void) {
    char byte;
    int fd = open("/proc/net/if_inet6", O_RDONLY);
    bool has_one = read(fd, &byte, 1) != 0;
    close(fd);
    return has_one;
}

/* The family whose rules are not in force, or NULL. We have the profile's effective uid. */
static const char *unguarded_family(void) {
    struct sockaddr_in v4 = {AF_INET, htons(FIREWALL_PROBE_PORT), {htonl(INADDR_LOOPBACK)}, {0}};
    struct sockaddr_in6 v6 = {AF_INET6, htons(FIREWALL_PROBE_PORT), 0, IN6ADDR_LOOPBACK_INIT, 0};
    if (send_probe(&v4, sizeof v4) != EPERM)
        return "IPv4";
    int error = send_probe(&v6, sizeof v6);
    return error == EPERM || error == EAFNOSUPPORT || !has_ipv6_address() ? NULL : "IPv6";
}

static void start_watching(struct pollfd watch[], pid_t caller, pid_t sandbox) {
    static const int forwarded[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT(forwarded); i++)
        sigaddset(&signals, forwarded[i]);
    /* A pidfd follows the calling process; a parent-death signal would follow its thread. The
     * parent is 0 when it is outside our pid namespace. */
    watch[CALLER] =
        (struct pollfd){caller ? (int)syscall(SYS_pidfd_open, caller, 0) : -1, POLLIN, 0};
    watch[SANDBOX] = (struct pollfd){(int)syscall(SYS_pidfd_open, sandbox, 0), POLLIN, 0};
    watch[SIGNALS] = (struct pollfd){signalfd(-1, &signals, 0), POLLIN, 0};
    watch[OUTPUT] = (struct pollfd){STDOUT_FILENO, 0, 0};
    /* A caller that died before we began shows only by its end of stdout. */
    if (getppid() != caller || poll(&watch[OUTPUT], 1, 0) != 0)
        refuse(EXIT_REFUSED, "the caller has gone or closed stdout; keep it open");
    must((!caller || watch[CALLER].fd >= 0) && watch[SANDBOX].fd >= 0 && watch[SIGNALS].fd >= 0,
        "watch processes");
    must(prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0, "adopt orphans");
}

static void wait_for_end(struct pollfd watch[], int control) {
    for (long long deadline = LLONG_MAX, now = now_ms(); now < deadline; now = now_ms()) {
        struct signalfd_siginfo received;
        int patience = deadline == LLONG_MAX ? -1 : (int)(deadline - now);
        if (poll(watch, WATCH_COUNT, patience) < 0 || watch[SANDBOX].revents ||
            watch[CALLER].revents)
            return;
        if (watch[SIGNALS].revents && read(watch[SIGNALS].fd, &received, sizeof received) > 0)
            send(control, &(char){(char)received.ssi_signo}, 1, MSG_DONTWAIT);
        if (watch[OUTPUT].revents)
            watch[OUTPUT].fd = -1;
        if ((watch[SIGNALS].revents || watch[OUTPUT].revents) && deadline == LLONG_MAX)
            deadline = now_ms() + GRACE_MS;
    }
}

/* The group holds bwrap and the loader, whose death as pid 1 takes every other process along. */
static int end_sandbox(pid_t sandbox, int control) {
    int status = SIGKILL;
    shutdown(control, SHUT_WR);
    kill(sandbox, SIGKILL); /* in case it has not made the group yet */
    kill(-sandbox, SIGKILL);
    waitpid(sandbox, &status, 0);
    while (waitpid(-sandbox, NULL, 0) > 0)
        continue;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

/* Returns if the plugin started. Warnings, say from ld.so, may come before the loader's NUL. */
static void check_start(int control, int status) {
    static const char ours[] = PROGRAM ": ";
    char report[4096] = "";
    ssize_t size = recv(control, report, sizeof report - 1, MSG_DONTWAIT);
    if (size > (ssize_t)strlen(report))
        return;
    if (size > 0 && report[size - 1] == '\n')
        report[size - 1] = '\0';
    if (strncmp(report, ours, strlen(ours)) == 0)
        refuse(status == EXIT_NO_PLUGIN ? status : EXIT_REFUSED, "%s", report + strlen(ours));
    refuse(EXIT_REFUSED, "the sandbox did not start (%.500s); see DIAGNOSTICS in mcp-launcher(1)",
        size > 0 ? report : "it was killed");
}

int supervise(const struct request *request, pid_t sandbox, int control) {
    struct pollfd watch[WATCH_COUNT];
    for (int fd = 0; fd <= 2; fd++)
        check_stdio(fd);
    const char *family =
        request->profile->networked && !request->dry_run ? unguarded_family() : NULL;
    if (family)
        refuse(EXIT_REFUSED, "the %s firewall rules are not in force; run 'sudo mcp-admin setup'",
            family);
    start_watching(watch, request->caller_pid, sandbox);
    must(write(control, "", 1) == 1 || errno == EPIPE, "start the sandbox");

    wait_for_end(watch, control);
    int status = end_sandbox(sandbox, control);
    if (!request->dry_run || status != 0)
        check_start(control, status);
    return status;
}
