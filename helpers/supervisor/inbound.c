/* Starts and ends relay/doorman.c, for a manifest's `listen` lines. The plugin can do without. */
#include "supervisor.h"
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

static pid_t doorman;

static _Noreturn void become_doorman(
    const struct launch *launch, const struct hosts *hosts, int relay, int ready) {
    uid_t caller = launch->request.caller_uid;
    struct list argv = {0};
    char *const nothing[] = {NULL};
    audited_request = NULL;
    must(dup2(launch->handles.log[SANDBOX_END], STDERR_FILENO) >= 0, "start the doorman");
    must(dup2(relay, STDIN_FILENO) >= 0, "start the doorman");
    must(dup2(ready, STDOUT_FILENO) >= 0, "start the doorman");
    must(close_range(3, ~0U, 0) == 0, "close descriptors");
    must(setresuid(caller, caller, caller) == 0, "give the doorman the caller's uid");
    must(prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) == 0, "follow the supervisor");
    append(&argv, DOORMAN);
    for (size_t i = 0; i < hosts->listen_count; i++)
        append(&argv, format("%hu", hosts->listens[i]));
    append(&argv, NULL);
    check_program(DOORMAN);
    execve(DOORMAN, (char *const *)argv.items, nothing);
    refuse("cannot execute " DOORMAN ": %m; reinstall it");
}

/* It is the caller's process, which the caller can stop, so we do not wait for long. */
static void start_doorman(const struct launch *launch, const struct hosts *hosts, int relay) {
    int ready[2];
    must(pipe(ready) == 0, "make a pipe");
    doorman = fork();
    must(doorman >= 0, "start the doorman");
    if (doorman == 0)
        become_doorman(launch, hosts, relay, ready[1]);
    close(ready[1]);
    poll(&(struct pollfd){ready[0], .events = POLLIN}, 1, GRACE_MS);
    close(ready[0]);
}

int open_door(const struct launch *launch, const struct hosts *hosts) {
    int line[2];
    must(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, line) == 0, "make a socket");
    if (launch->request.caller_uid == 0)
        warn(launch,
            "no helper runs as root, so the plugin runs without its listen lines; launch it as a "
            "user");
    else
        start_doorman(launch, hosts, line[0]);
    close(line[0]);
    return line[1];
}

/* The ports are free again by the time that the launcher exits. */
void close_door(void) {
    if (doorman > 0 && kill(doorman, SIGKILL) == 0)
        waitpid(doorman, NULL, 0);
    doorman = 0;
}
