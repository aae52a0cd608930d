#include "inbound.h"
#include "lib/trust.h"
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

static pid_t inbound;

static _Noreturn void become_inbound(const struct launch *launch, int relay, int ready) {
    const struct list *ports = &launch->config.lists[INBOUND_PORTS];
    uid_t caller = launch->request.caller_uid;
    struct list argv = {0};
    char *const nothing[] = {NULL};
    audited_request = NULL;
    must(dup2(launch->handles.notes[SANDBOX_END], STDERR_FILENO) >= 0, "start the inbound helper");
    must(dup2(relay, STDIN_FILENO) >= 0, "start the inbound helper");
    must(dup2(ready, STDOUT_FILENO) >= 0, "start the inbound helper");
    must(close_range(3, ~0U, 0) == 0, "close descriptors");
    must(setresuid(caller, caller, caller) == 0, "give the inbound helper the caller's uid");
    must(prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) == 0, "follow the supervisor");
    append(&argv, INBOUND);
    for (size_t i = 0; i < ports->count; i++)
        append(&argv, ports->items[i]);
    append(&argv, NULL);
    check_program(INBOUND);
    execve(INBOUND, (char *const *)argv.items, nothing);
    refuse("bad-install", "cannot execute " INBOUND ": %m; reinstall it");
}

/* It is the caller's process, which the caller can stop, so we do not wait for long. */
void start_inbound(const struct launch *launch, int relay) {
    int ready[2];
    must(pipe(ready) == 0, "make a pipe");
    inbound = fork();
    must(inbound >= 0, "start the inbound helper");
    if (inbound == 0)
        become_inbound(launch, relay, ready[1]);
    close(relay);
    close(ready[1]);
    poll(&(struct pollfd){ready[0], .events = POLLIN}, 1, GRACE_MS);
    close(ready[0]);
}

/* The ports are free again by the time that the launcher exits. */
void end_inbound(void) {
    if (inbound > 0 && kill(inbound, SIGKILL) == 0)
        waitpid(inbound, NULL, 0);
    inbound = 0;
}
