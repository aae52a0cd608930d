#include "stderr.h"
#include "children.h"
#include "lib/audit.h"
#include <signal.h>
#include <sys/wait.h>

static enum { NOT_NEEDED_YET, RUNNING, LOST } state;
static pid_t logger;

static void lose_logger(const struct launch *launch, const char *cause) {
    state = LOST;
    audit(launch->audit_log, audit_subject(&launch->request), "log_rate_limit_exceeded",
        "log-limit", cause);
    say(format("%s [log-limit]", cause));
}

static void start_logger(const struct launch *launch) {
    const char *argv[] = {LOGGER, audit_subject(&launch->request),
        format("%ld", limit_of(launch, LOG_LINES)), format("%ld", limit_of(launch, LOG_LINE_BYTES)),
        "--notes", NULL};
    char *const nothing[] = {NULL};
    state = RUNNING;
    logger = fork();
    if (logger < 0)
        lose_logger(launch,
            format("cannot start the logger: %m, so the plugin's stderr is dropped; check the "
                   "client's 'ulimit -u'"));
    if (logger != 0)
        return;
    must(dup2(launch->handles.log[SUPERVISOR_END], STDIN_FILENO) >= 0, "start the logger");
    must(dup2(launch->handles.notes[SUPERVISOR_END], STDOUT_FILENO) >= 0, "start the logger");
    become_profile();
    execve(LOGGER, (char *const *)argv, nothing);
    refuse("bad-install", "cannot execute " LOGGER ": %m; reinstall it");
}

void watch_stderr(const struct launch *launch, struct pollfd pipes[STDERR_PIPES]) {
    if (state == RUNNING && waitpid(logger, NULL, WNOHANG) == logger)
        lose_logger(
            launch, "the logger has died, so the plugin's stderr is dropped; restart the plugin");
    pipes[0] = (struct pollfd){launch->handles.log[SUPERVISOR_END], .events = POLLIN};
    pipes[1] = (struct pollfd){launch->handles.notes[SUPERVISOR_END], .events = POLLIN};
    if (state == RUNNING)
        pipes[0].fd = pipes[1].fd = -1;
}

/* The plugin can open its own pipe and empty it first, so this must not wait. */
static void discard(int log) {
    static char bytes[64 * 1024];
    fcntl(log, F_SETFL, O_NONBLOCK);
    if (read(log, bytes, sizeof bytes) > 0)
        poll(NULL, 0, 1); /* no limit of the sandbox holds us, so a flood must not keep us busy */
}

void attend_to_stderr(const struct launch *launch, const struct pollfd pipes[STDERR_PIPES]) {
    for (int i = 0; i < STDERR_PIPES; i++) {
        if (!(pipes[i].revents & POLLIN))
            continue;
        if (state == NOT_NEEDED_YET)
            start_logger(launch);
        else if (state == LOST)
            discard(pipes[i].fd);
    }
}

/* So that our last line starts as ours do. */
static void end_line(void) {
    struct pollfd output = {.fd = STDERR_FILENO, .events = POLLOUT};
    if (poll(&output, 1, TICK_MS) > 0)
        fputc('\n', stderr);
}

enum limit finish_stderr(const struct launch *launch) {
    close(launch->handles.log[SANDBOX_END]);
    close(launch->handles.notes[SANDBOX_END]);
    if (state == NOT_NEEDED_YET) {
        struct pollfd pipes[STDERR_PIPES];
        watch_stderr(launch, pipes);
        poll(pipes, STDERR_PIPES, 0);
        attend_to_stderr(launch, pipes);
    }
    int status = 0;
    if (state == RUNNING && kill(logger, SIGUSR1) == 0) /* it finishes within a second or so */
        waitpid(logger, &status, 0);
    if (WEXITSTATUS(status) & MID_LINE)
        end_line();
    int limit = (WEXITSTATUS(status) & ~MID_LINE) - COMPLAINT;
    return limit >= 0 && limit < LIMIT_COUNT ? limit : LIMIT_COUNT;
}
