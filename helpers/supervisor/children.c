#include "children.h"
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>

void become_profile(void) {
    audited_request = NULL;
    must(close_range(3, ~0U, 0) == 0, "close descriptors");
    must(setresuid(geteuid(), -1, -1) == 0, "set the uid");
}

/* As waitpid, but gives 0 at the deadline, if there is one. */
static pid_t wait_until(long long deadline, pid_t which, int *status) {
    if (!deadline)
        return waitpid(which, status, 0);
    const struct timespec pause = {.tv_nsec = 50000000};
    sigset_t child_died;
    sigemptyset(&child_died);
    sigaddset(&child_died, SIGCHLD);
    pid_t found;
    while ((found = waitpid(which, status, WNOHANG)) == 0 && now_ms() < deadline)
        sigtimedwait(&child_died, NULL, &pause);
    return found;
}

/* A plugin often exits on a refusal that the relay has yet to tell. The relay ends after the jail,
 * and is the last to hold the start-up socket. */
static void let_relay_finish(const struct launch *launch) {
    struct pollfd ended[] = {
        {launch->sandbox_fd, .events = POLLIN}, {launch->plugin_fd, .events = POLLIN}};
    struct pollfd hang_up = {.fd = launch->handles.start_up[SUPERVISOR_END]};
    if (!launch->started || !launch->config.has_relay)
        return;
    if (poll(ended, COUNT(ended), 0) == COUNT(ended)) /* or a plugin would run on unwatched */
        poll(&hang_up, 1, GRACE_MS);
}

/* The group holds bwrap and the loader, whose death as pid 1 takes every other process along. */
int end_sandbox(struct launch *launch) {
    pid_t sandbox = launch->handles.sandbox;
    int status = SIGKILL;
    shutdown(launch->handles.start_up[SUPERVISOR_END], SHUT_WR);
    let_relay_finish(launch);
    if (launch->task > 0)
        kill(launch->task, SIGKILL);
    kill(sandbox, SIGKILL); /* in case it has not made the group yet */
    bool is_doomed = kill(-sandbox, SIGKILL) == 0 || errno == ESRCH;

    /* Some hung file systems hold a process even after KILL. A refusal must not wait for that. If
     * the signal was not sent, pid 1 ends the jail once we have exited. */
    long long deadline = launch->started && is_doomed ? 0 : now_ms() + GRACE_MS;
    wait_until(deadline, sandbox, &status);
    while (wait_until(deadline, -sandbox, NULL) > 0)
        continue;
    if (launch->task > 0)
        wait_until(deadline, launch->task, NULL);
    launch->handles.sandbox = launch->task = 0;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
