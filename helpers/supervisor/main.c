/* What the launcher's parent becomes once root is gone. It lets the plugin start, passes signals
 * on, and sees the sandbox gone. Its effective uid is the profile's; its real uid is the caller's.
 */
#include "cgroup.h"
#include "children.h"
#include "exit-report.h"
#include "firewall.h"
#include "inbound.h"
#include "kept-home.h"
#include "lib/audit.h"
#include "lib/harmless.h"
#include "lost-files.h"
#include "start-up.h"
#include "stderr.h"
#include "usage.h"
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>

enum { FIRST_LOOK_MS = 20, MAX_WORDS = 900 };

static struct launch launch;
static long long began;

static void prepare(char *const argv[]) {
    struct hand_over given = take_over(&(struct list){0});
    launch.request = given.request;
    launch.handles = given.handles;
    audited_request = &launch.request;
    if (launch.request.action != LAUNCH) /* in a launch, stdout is the protocol's */
        command_line = argv;
    must(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0, "set no_new_privs");
    must(prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0, "adopt orphans");
    /* If the caller dies while it has us stopped, we must go on in order to notice. */
    must(prctl(PR_SET_PDEATHSIG, SIGCONT, 0, 0, 0) == 0, "follow the caller");
    prctl(PR_SET_NAME, PROGRAM, 0, 0, 0);
    must(close(launch.handles.start_up[SANDBOX_END]) == 0, "close a socket");
    must(close(launch.handles.config[SANDBOX_END]) == 0, "close a pipe");
    launch.audit_log = open_audit();
    began = now_ms();
}

/* A pidfd follows the calling process; a parent-death signal alone would follow its thread. */
static void watch_caller(void) {
    pid_t caller = launch.request.caller_pid;
    launch.caller_fd = open_pidfd(caller);
    /* A caller that died before we began shows only by its end of stdout. */
    struct pollfd output = {.fd = STDOUT_FILENO};
    if (getppid() != caller || poll(&output, 1, 0) != 0)
        refuse("caller-gone", "the caller has gone or closed stdout; keep it open");
    /* One outside our pid namespace has the number 0, and cannot be watched. */
    must(launch.caller_fd >= 0 || caller == 0, "watch the caller");
}

static void start_watching(void) {
    static const int forwarded[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT(forwarded); i++)
        sigaddset(&signals, forwarded[i]);
    watch_caller();
    launch.sandbox_fd = open_pidfd(launch.handles.sandbox);
    must(launch.sandbox_fd >= 0, "watch the sandbox");
    launch.signals_fd = signalfd(-1, &signals, 0);
    must(launch.signals_fd >= 0, "watch for signals");
}

static void signal_plugin(unsigned number) {
    if (launch.started)
        syscall(SYS_pidfd_send_signal, launch.plugin_fd, number, NULL, 0);
}

static void forward_signal(void) {
    struct signalfd_siginfo signal;
    if (read(launch.signals_fd, &signal, sizeof signal) > 0)
        signal_plugin(signal.ssi_signo);
}

static bool time_is_up(long long grace) {
    long timeout = limit_of(&launch, TIMEOUT_SECONDS);
    return timeout && now_ms() - began >= timeout * 1000LL + grace;
}

/* Once a tick, however often the plugin or the caller wakes us. */
static bool rules_have_gone(void) {
    static long long last_look;
    if (!launch.started || !launch.request.profile.networked || now_ms() - last_look < TICK_MS / 2)
        return false;
    last_look = now_ms();
    return firewall_is_lost(launch.probes);
}

/* Without a cgroup, nothing else holds the memory limit. Sets how long we may wait until the next
 * look. */
static bool memory_is_used_up(int *wait_ms) {
    static long long due;
    if (!launch.started || launch.request.has_cgroup)
        return false;
    if (!due) /* a look now would only hold the plugin up */
        due = now_ms() + FIRST_LOOK_MS;
    *wait_ms = (int)(due - now_ms());
    if (*wait_ms > 0)
        return false;
    bool is_over = is_over_memory(limit_of(&launch, MEMORY_MB), wait_ms);
    due = now_ms() + *wait_ms;
    return is_over;
}

static enum cause wait_for_end(void) {
    enum { SANDBOX, CALLER, SIGNALS, OUTPUT, HOME, LOG };
    struct pollfd watch[LOG + STDERR_PIPES] = {[SANDBOX] = {launch.sandbox_fd, .events = POLLIN},
        [CALLER] = {launch.caller_fd, .events = POLLIN},
        [SIGNALS] = {launch.signals_fd, .events = POLLIN},
        [OUTPUT] = {.fd = STDOUT_FILENO}};
    long long end_of_grace = 0;
    bool timed_out = false;
    while (!end_of_grace || now_ms() < end_of_grace) {
        watch_stderr(&launch, watch + LOG);
        watch[HOME] = (struct pollfd){look_at_home(&launch), .events = POLLIN};
        int wait_ms = TICK_MS;
        if (memory_is_used_up(&wait_ms))
            return OUT_OF_MEMORY;
        if (poll(watch, COUNT(watch), wait_ms) < 0)
            return CANNOT_WATCH;
        if (watch[SANDBOX].revents)
            return timed_out ? TIMED_OUT : ENDED_BY_ITSELF;
        if (watch[CALLER].revents)
            return CALLER_DIED;
        if (rules_have_gone())
            return FIREWALL_LOST;
        enum home_verdict home = watch[HOME].revents ? hear_of_home(&launch) : HOME_FITS;
        if (home != HOME_FITS)
            return home == HOME_CLOSED ? CLOSED_ITS_HOME : OUT_OF_STATE;
        attend_to_stderr(&launch, watch + LOG);
        if (watch[SIGNALS].revents)
            forward_signal();
        if (end_of_grace)
            continue;
        timed_out = time_is_up(0);
        if (timed_out)
            signal_plugin(SIGTERM);
        if (timed_out || watch[SIGNALS].revents || watch[OUTPUT].revents) {
            end_of_grace = now_ms() + GRACE_MS;
            watch[OUTPUT].fd = -1;
        }
    }
    return timed_out ? TIMED_OUT : GRACE_RAN_OUT;
}

/* The kernel may end the sandbox for its memory. Pid 1 or the relay ends the sandbox if it is the
 * first to notice, as when we are stopped. */
static enum cause cause_within(int status, char words[MAX_WORDS + 1]) {
    recv(launch.handles.start_up[SUPERVISOR_END], words, MAX_WORDS, MSG_DONTWAIT);
    if (words[0] == RULES_GONE)
        return FIREWALL_LOST;
    if (status == EXIT_CANNOT_LOAD && words[0] != '\0')
        return NOT_LOADED;
    if (status != 128 + SIGKILL)
        return ENDED_BY_ITSELF;
    if (cgroup_ran_out_of_memory(launch.handles.all_cgroups))
        return OUT_OF_MEMORY;
    return time_is_up(GRACE_MS) ? TIMED_OUT : ENDED_BY_ITSELF;
}

/* The builder did the work, and has said why if it failed. */
static int finish_without_plugin(int status) {
    if (status == 128 + SIGKILL)
        refuse("caller-gone", "it was stopped before it had finished; run it again");
    if (status != 0)
        refuse_as_reported(&launch);
    return 0;
}

/* However we exit, by a refusal too. */
static void clean_up(void) {
    if (getpid() != launch.request.launcher_pid)
        return;
    if (launch.handles.sandbox > 0)
        end_sandbox(&launch);
    end_inbound();
    remove_own_cgroup(launch.handles.all_cgroups);
    sweep_cgroups(launch.handles.all_cgroups);
}

int main(int argc, char *argv[]) {
    (void)argc;
    prepare(argv);
    must(atexit(clean_up) == 0, "arrange to clean up");
    sweep_cgroups(launch.handles.all_cgroups);
    start_watching();
    start_up(&launch);

    struct ending ending = {.cause = wait_for_end()};
    ending.status = end_sandbox(&launch);
    ending.complained_of = finish_stderr(&launch);
    if (launch.request.action != LAUNCH)
        return finish_without_plugin(ending.status);
    note_use_of_home();
    char words[MAX_WORDS + 1] = "";
    if (ending.cause == ENDED_BY_ITSELF)
        ending.cause = cause_within(ending.status, words);
    ending.loaders_words = harmless(words);
    if (ending.cause == TIMED_OUT)
        ending.status = EXIT_TIMEOUT;
    tell_of_lost_files(&launch);
    report_exit(&launch, ending);
    return ending.status;
}
