/* What the launcher's parent becomes once root is gone. It lets the plugin start, passes signals
 * on, and sees the sandbox gone. Its effective uid is the profile's; its real uid is the caller's.
 */
#include "supervisor.h"
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

enum { GRACE_MS = 2000, TICK_MS = 500 };
enum { SANDBOX, CALLER, SIGNALS, OUTPUT, BRIEF, INSPECTOR, REPORT, LOG, WATCH_COUNT };

static struct request request;
static struct handles handles;
static struct brief brief;
static struct pollfd watch[WATCH_COUNT];
static int audit_log;
static char report[4096]; /* what came up the start-up socket */
static bool started;
static pid_t inspector, logger;

static void read_from_launcher(const char *variable, void *into, size_t size) {
    const char *number = getenv(variable);
    int fd = number ? (int)strtol(number, NULL, 10) : -1;
    struct stat file;
    if (fstat(fd, &file) != 0 || file.st_size != (off_t)size ||
        read(fd, into, size) != file.st_size)
        refuse("the supervisor runs only under the mcp-launcher that it came with; reinstall both");
    close(fd);
}

static void take_over(void) {
    must(prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) == 0, "turn off dumps");
    read_from_launcher("REQUEST_FD", &request, sizeof request);
    read_from_launcher("HANDLES_FD", &handles, sizeof handles);
    audited_request = &request;
    must(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0, "set no_new_privs");
    must(prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0, "adopt orphans");
    prctl(PR_SET_NAME, PROGRAM, 0, 0, 0);
    must(close(handles.start_up[SANDBOX_END]) == 0, "close a socket");
    must(close(handles.lifeline[SANDBOX_END]) == 0, "close a socket");
    audit_log = open_audit();
}

static void watch_for_input(int slot, int fd) {
    must(fd >= 0, "watch processes");
    watch[slot] = (struct pollfd){.fd = fd, .events = POLLIN};
}

static void stop_watching(int slot) {
    watch[slot].fd = -1;
}

static int open_pidfd(pid_t pid) {
    return (int)syscall(SYS_pidfd_open, pid, 0);
}

/* A pidfd follows the calling process; a parent-death signal would follow its thread. */
static void watch_caller(void) {
    int caller = open_pidfd(request.caller_pid);
    /* A caller that died before we began shows only by its end of stdout. */
    watch[OUTPUT] = (struct pollfd){.fd = STDOUT_FILENO};
    if (getppid() != request.caller_pid || poll(&watch[OUTPUT], 1, 0) != 0)
        refuse("the caller has gone or closed stdout; keep it open");
    if (request.caller_pid != 0) /* one outside our pid namespace cannot be watched */
        watch_for_input(CALLER, caller);
}

static void start_watching(void) {
    static const int forwarded[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT(forwarded); i++)
        sigaddset(&signals, forwarded[i]);
    for (int slot = 0; slot < WATCH_COUNT; slot++)
        stop_watching(slot);
    watch_caller();
    watch_for_input(SANDBOX, open_pidfd(handles.sandbox));
    watch_for_input(SIGNALS, signalfd(-1, &signals, 0));
    watch_for_input(BRIEF, handles.lifeline[SUPERVISOR_END]);
    watch_for_input(REPORT, handles.start_up[SUPERVISOR_END]);
    watch_for_input(LOG, handles.log[SUPERVISOR_END]);
}

/* ---- Start-up ---- */

/* It joins the plugin's stderr, so a client that never reads cannot hold us up. */
static void warn(const char *line) {
    struct pollfd log = {.fd = handles.log[SANDBOX_END], .events = POLLOUT};
    if (poll(&log, 1, 0) > 0)
        dprintf(log.fd, PROGRAM ": %.900s\n", line);
}

static void send_orders(void) {
    struct list blocked = blocked_variables(&brief.manifest);
    for (size_t i = 0; i < blocked.count; i++) {
        warn(format("%s is never passed on; give it a value", blocked.items[i]));
        if (!request.dry_run)
            audit(audit_log, audit_subject(&request), "env_vars_blocked", blocked.items[i]);
    }
    if (request.dry_run)
        brief_plan_helper(handles.start_up[SUPERVISOR_END], &request, &brief);
    else
        brief_loader(handles.start_up[SUPERVISOR_END], &request, &brief, &handles);
}

/* In a child of ours, which is to have neither the caller's uid nor our descriptors. */
static void become_profile(void) {
    audited_request = NULL;
    must(close_range(3, ~0U, 0) == 0, "close descriptors");
    must(setresuid(request.profile.uid, -1, -1) == 0, "set the uid");
}

static void start_inspector(void) {
    int verdict[2];
    must(pipe(verdict) == 0, "make a pipe");
    inspector = fork();
    must(inspector >= 0, "fork");
    if (inspector == 0) {
        must(dup2(verdict[1], STDERR_FILENO) >= 0, "reach the supervisor");
        become_profile();
        must(prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) == 0, "follow the supervisor");
        inspect_files(&request, &brief);
        _exit(0);
    }
    must(close(verdict[1]) == 0, "close a pipe");
    watch_for_input(INSPECTOR, verdict[0]);
}

/* A refusal of ours is passed on as it is. Other words are bwrap's or the loader's. */
static _Noreturn void refuse_as_reported(char *words) {
    static const char ours[] = PROGRAM ": ";
    size_t length = strlen(words);
    if (length > 0 && words[length - 1] == '\n')
        words[length - 1] = '\0';
    if (strncmp(words, ours, strlen(ours)) != 0)
        refuse("the sandbox did not start (%.500s); see DIAGNOSTICS in mcp-launcher(1)",
            length > 0 ? words : "it was killed");
    words[strcspn(words, "\n")] = '\0';
    refuse("%s", words + strlen(ours));
}

static _Noreturn void refuse_absent_plugin(void) {
    const char *cause = format("no plugin '%s'; install it in " PLUGIN_DIR, request.plugin);
    audit(audit_log, audit_subject(&request), "refused", cause);
    say(cause);
    exit(EXIT_NO_PLUGIN);
}

static void hear_inspector(void) {
    char words[sizeof report] = "";
    int status = -1;
    must(read(watch[INSPECTOR].fd, words, sizeof words - 1) >= 0, "hear the verdict on the files");
    waitpid(inspector, &status, 0);
    inspector = 0;
    if (status != 0)
        refuse_as_reported(words);
    close(watch[INSPECTOR].fd);
    stop_watching(INSPECTOR);
    send_orders();
}

/* The child sends it all at once. If it refuses instead, its report says why. */
static void hear_brief(void) {
    FILE *in = fdopen(handles.lifeline[SUPERVISOR_END], "r");
    must(in != NULL, "hear from the sandbox");
    stop_watching(BRIEF);
    if (!receive_brief(&brief, in, request.plugin)) {
        must(!ferror(in), "hear from the sandbox");
        return;
    }
    if (brief.files[0] == '\0' && !brief.command)
        refuse_absent_plugin();
    limit_cgroup(handles.all_cgroups, &brief);
    if (brief.manifest.uses_relay && !request.dry_run)
        brief_relay(handles.start_up[SUPERVISOR_END], &request, &brief);
    if (needs_inspection(&brief))
        start_inspector();
    else
        send_orders();
}

/* True once the loader is ready. Warnings, say from ld.so, may come before that. */
static bool read_report(void) {
    if (strlen(report) > sizeof report / 2) /* the loader must be heard, however much comes first */
        memset(report + sizeof report / 2, 0, sizeof report / 2);
    char *end = report + strlen(report);
    ssize_t size = recv(watch[REPORT].fd, end, report + sizeof report - 1 - end, MSG_DONTWAIT);
    bool is_ready = size > 0 && memchr(end, READY, size);
    if (is_ready || size <= 0)
        stop_watching(REPORT);
    if (size < 0 && errno != EAGAIN && errno != ECONNRESET)
        shutdown(handles.start_up[SUPERVISOR_END], SHUT_RDWR); /* it would wait for ever */
    return is_ready;
}

/* The event comes first, so that no plugin runs unlogged, whatever happens to us. */
static void let_plugin_go(void) {
    const char go = GO;
    audit(audit_log, audit_subject(&request), "launch", "");
    started = true;
    if (send(handles.start_up[SUPERVISOR_END], &go, 1, 0) != 1)
        shutdown(handles.start_up[SUPERVISOR_END], SHUT_WR); /* the loader then gives up */
    sweep_cgroups(handles.all_cgroups);
}

/* ---- While it runs ---- */

/* The plugin's stderr is hostile and the client may never read it, so a process of its own handles
 * it. It starts with the first byte: a quiet plugin costs nothing. */
static void start_logger(void) {
    const char *argv[] = {LOGGER, audit_subject(&request), format("%ld", brief.limits[LOG_LINES]),
        format("%ld", brief.limits[LOG_LINE_BYTES]), NULL};
    char *const nothing[] = {NULL};
    logger = fork();
    if (logger == 0) {
        must(dup2(handles.log[SUPERVISOR_END], STDIN_FILENO) >= 0, "start the logger");
        become_profile();
        execve(LOGGER, (char *const *)argv, nothing);
        refuse("cannot execute " LOGGER ": %m; reinstall it");
    }
    close(handles.log[SUPERVISOR_END]);
    stop_watching(LOG);
}

static void signal_plugin(unsigned number) {
    const char byte = (char)number;
    send(handles.lifeline[SUPERVISOR_END], &byte, 1, MSG_DONTWAIT);
}

static void forward_signal(void) {
    struct signalfd_siginfo signal;
    if (read(watch[SIGNALS].fd, &signal, sizeof signal) > 0)
        signal_plugin(signal.ssi_signo);
}

static void advance_start_up(void) {
    if (watch[BRIEF].revents)
        hear_brief();
    if (watch[INSPECTOR].revents)
        hear_inspector();
    if (watch[REPORT].revents && read_report())
        let_plugin_go();
}

static enum cause wait_for_end(void) {
    const long long began = now_ms();
    long long end_of_grace = 0;
    bool timed_out = false;
    while (!end_of_grace || now_ms() < end_of_grace) {
        if (poll(watch, WATCH_COUNT, TICK_MS) < 0)
            return CANNOT_WATCH;
        if (watch[SANDBOX].revents)
            return timed_out ? TIMED_OUT : ENDED_BY_ITSELF;
        if (watch[CALLER].revents)
            return CALLER_DIED;
        if (!started)
            advance_start_up();
        else if (request.profile.networked && unguarded_family())
            return FIREWALL_LOST;
        if (watch[LOG].revents)
            start_logger();
        if (watch[SIGNALS].revents)
            forward_signal();
        if (end_of_grace)
            continue;
        long timeout = brief.limits[TIMEOUT_SECONDS];
        timed_out = timeout && now_ms() - began >= timeout * 1000LL;
        if (timed_out)
            signal_plugin(SIGTERM);
        if (timed_out || watch[SIGNALS].revents || watch[OUTPUT].revents) {
            end_of_grace = now_ms() + GRACE_MS;
            stop_watching(OUTPUT);
        }
    }
    return timed_out ? TIMED_OUT : GRACE_RAN_OUT;
}

/* ---- The end ---- */

/* The group holds bwrap and the loader, whose death as pid 1 takes every other process along. */
static int end_sandbox(void) {
    int status = SIGKILL;
    shutdown(handles.lifeline[SUPERVISOR_END], SHUT_RDWR);
    shutdown(handles.start_up[SUPERVISOR_END], SHUT_WR);
    if (inspector > 0)
        kill(inspector, SIGKILL);
    kill(handles.sandbox, SIGKILL); /* in case it has not made the group yet */
    kill(-handles.sandbox, SIGKILL);
    waitpid(handles.sandbox, &status, 0);
    while (waitpid(-handles.sandbox, NULL, 0) > 0)
        continue;
    if (inspector > 0)
        waitpid(inspector, NULL, 0);
    handles.sandbox = 0;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static void finish_log(void) {
    close(handles.log[SANDBOX_END]);
    if (poll(&watch[LOG], 1, 0) > 0 && (watch[LOG].revents & POLLIN))
        start_logger();
    if (logger > 0 && kill(logger, SIGUSR1) == 0) /* it finishes within a second or so */
        waitpid(logger, NULL, 0);
}

/* However we exit, by a refusal too. */
static void clean_up(void) {
    if (getpid() != request.launcher_pid)
        return;
    if (handles.sandbox > 0)
        end_sandbox();
    remove_own_cgroup(handles.all_cgroups);
    sweep_cgroups(handles.all_cgroups);
}

int main(void) {
    take_over();
    must(atexit(clean_up) == 0, "arrange to clean up");
    check_host(&request);
    start_watching();

    struct ending ending = {.cause = wait_for_end()};
    ending.status = end_sandbox();
    ending.out_of_memory = cgroup_ran_out_of_memory(handles.all_cgroups);
    finish_log();
    if (request.dry_run && ending.status == 0)
        return 0;
    if (!started) {
        read_report();
        refuse_as_reported(report);
    }
    if (ending.cause == TIMED_OUT)
        ending.status = EXIT_TIMEOUT;
    last_words(audit_log, &request, brief.limits, ending);
    return ending.status;
}
