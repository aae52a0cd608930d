/* The processes below the supervisor. */
#include "supervisor.h"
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

/* The group holds bwrap and the loader, whose death as pid 1 takes every other process along. */
int end_sandbox(struct launch *launch) {
    pid_t sandbox = launch->handles.sandbox;
    int status = SIGKILL;
    shutdown(launch->handles.lifeline[SUPERVISOR_END], SHUT_RDWR);
    shutdown(launch->handles.start_up[SUPERVISOR_END], SHUT_WR);
    if (launch->task > 0)
        kill(launch->task, SIGKILL);
    kill(sandbox, SIGKILL); /* in case it has not made the group yet */
    kill(-sandbox, SIGKILL);

    /* Some hung file systems hold a process even after KILL. A refusal must not wait for that. */
    long long deadline = launch->started ? 0 : now_ms() + GRACE_MS;
    wait_until(deadline, sandbox, &status);
    while (wait_until(deadline, -sandbox, NULL) > 0)
        continue;
    if (launch->task > 0)
        wait_until(deadline, launch->task, NULL);
    launch->handles.sandbox = launch->task = 0;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
