/* Pid 1 of the jail: take the last confinement steps, fork the plugin, and outlive neither it nor
 * the supervisor. Read main first. */
#include "loader.h"
#include <argz.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/landlock.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* FILTER_unix and FILTER_no_unix, which tools/mkfilter.c makes from syscalls.h. */
#include "filters.h"

enum { EXIT_REFUSED = 125, EXIT_CANNOT_LOAD = 126, EXIT_KILLED = 128 + SIGKILL };

static void must(bool succeeded, const char *action) {
    if (succeeded)
        return;
    fprintf(stderr, "loader: cannot %s: %m\n", action);
    _exit(EXIT_REFUSED);
}

static void receive(void *bytes, size_t size) {
    must(recv(STDERR_FILENO, bytes, size, MSG_WAITALL) == (ssize_t)size, "hear the supervisor");
}

/* The list ends with NULL. */
static char **receive_words(size_t size) {
    char *text = malloc(size);
    must(text != NULL, "allocate memory");
    receive(text, size);
    char **words = calloc(argz_count(text, size) + 1, sizeof *words);
    must(words != NULL, "allocate memory");
    argz_extract(text, size, words);
    return words;
}

static void allow(long ruleset, const struct orders *orders, const char *path, uint64_t rights) {
    struct landlock_path_beneath_attr rule = {rights, open(path, O_PATH | O_DIRECTORY)};
    if (rule.parent_fd < 0 && errno == ENOTDIR)
        rule = (struct landlock_path_beneath_attr){orders->single_file_rights, open(path, O_PATH)};
    must(rule.parent_fd >= 0, "open a place in the jail");
    long result = syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
    must(result == 0 || errno == EBADFD, "allow a place"); /* a file in memory needs no rule */
    close(rule.parent_fd);
}

/* Behind the mounts: a folder's descriptor that someone sends in opens only what lies below a place
 * of the jail's. */
static void apply_landlock(const struct orders *orders, char *const writable[]) {
    long ruleset = syscall(SYS_landlock_create_ruleset, orders->ruleset, sizeof orders->ruleset, 0);
    must(ruleset >= 0, "prepare Landlock");
    allow(ruleset, orders, "/", orders->read_rights);
    for (size_t i = 0; i < orders->writable_count; i++)
        allow(ruleset, orders, writable[i], orders->ruleset[0]);
    must(syscall(SYS_landlock_restrict_self, ruleset, 0) == 0, "apply Landlock");
}

static void confine(const struct orders *orders, char *const writable[]) {
    const struct sock_fprog *filter = orders->unix_sockets ? &FILTER_unix : &FILTER_no_unix;
    if (orders->ruleset[0])
        apply_landlock(orders, writable);
    must(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, filter, 0, 0) == 0, "load the filter");
    /* Otherwise the plugin, with the same uid, could rewrite us through /proc/1. */
    must(prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) == 0, "protect pid 1");
}

/* Unlike sigaction, the raw call also resets the two signals that libc keeps to itself. */
static void reset_signals(void) {
    static const long default_action[8]; /* all zeros is SIG_DFL on every architecture */
    for (int number = 1; number < NSIG; number++)
        if (number != SIGKILL && number != SIGSTOP)
            must(!syscall(SYS_rt_sigaction, number, default_action, 0, NSIG / 8), "reset signals");
}

static void prepare_plugin(char **variables) {
    must(setsid() >= 0, "leave bwrap's process group");
    must(prctl(PR_SET_DUMPABLE, 1, 0, 0, 0) == 0, "give the plugin its own /proc files");
    reset_signals();
    environ = variables;
    const char *folder = getenv("PWD");
    must(folder && chdir(folder) == 0, "enter the folder that PWD names");
}

/* Afterwards only stdin, stdout and the log are open. */
static void wait_for_go(int log) {
    char word = READY;
    must(write(STDERR_FILENO, &word, 1) == 1, "reach the supervisor");
    receive(&word, 1);
    must(dup2(log, STDERR_FILENO) == STDERR_FILENO, "hand over stderr");
    must(close_range(3, ~0U, 0) == 0, "close descriptors");
    must(sigprocmask(SIG_SETMASK, &(sigset_t){0}, NULL) == 0, "unblock signals");
}

static _Noreturn void cannot_run(const char *what, const char *cause) {
    fprintf(stderr, "mcp-launcher: cannot run %s: %s; see DIAGNOSTICS in mcp-launcher(1)\n", what,
        cause);
    _exit(EXIT_CANNOT_LOAD);
}

/* A name is looked up in the fixed PATH, whatever the manifest gives the plugin. A path is executed
 * as it is, so that libc never tries a shell. */
static _Noreturn void run_command(char *const command[]) {
    /* Grow the table of descriptors now: once there are threads, each doubling waits for RCU. */
    close(fcntl(STDIN_FILENO, F_DUPFD, 255));
    static char *only_path[] = {JAIL_PATH, NULL};
    char **variables = environ;
    environ = only_path;
    if (command[0][0] == '/')
        execve(command[0], command, variables);
    else
        execvpe(command[0], command, variables);
    cannot_run(command[0], strerror(errno));
}

static _Noreturn void run_library(void) {
    void *library = dlopen("/app/plugin.so", RTLD_NOW);
    void (*mcp_main)(void) = library ? (void (*)(void))dlsym(library, "mcp_main") : NULL;
    if (!mcp_main)
        cannot_run("the plugin", dlerror());
    mcp_main();
    exit(0);
}

/* Exits as a shell would, if that child is among the dead. */
static void reap(pid_t child, int flags) {
    int status;
    for (pid_t dead; (dead = waitpid(-1, &status, flags)) > 0;)
        if (dead == child)
            _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

/* A server may take a parent that is pid 1 to mean that its client has died. Returns in the child.
 */
static void stand_in_as_parent(void) {
    pid_t child = fork();
    if (child > 0)
        reap(child, 0);
    must(child == 0, "fork");
}

/* Exits, which ends every process in the jail, when the launcher has gone, the time is up or the
 * firewall's rules have gone. */
static _Noreturn void be_init(pid_t child, const struct orders *orders, int signals) {
    enum { LAUNCHER, SIGNALS, WATCHED };
    struct pollfd watch[] = {
        [LAUNCHER] = {orders->launcher, .events = POLLIN}, [SIGNALS] = {signals, .events = POLLIN}};
    while (!probe_leaves(&orders->probes[0]) && !probe_leaves(&orders->probes[1])) {
        struct signalfd_siginfo signal;
        sigset_t pending;
        must(poll(watch, WATCHED, PROBE_MS) >= 0, "wait");
        must(sigpending(&pending) == 0, "look for the alarm");
        if (watch[LAUNCHER].revents || sigismember(&pending, SIGALRM))
            _exit(EXIT_KILLED);
        if (watch[SIGNALS].revents)
            must(read(signals, &signal, sizeof signal) > 0, "take a signal");
        reap(child, WNOHANG);
    }
    fputc(RULES_GONE, stderr);
    _exit(EXIT_KILLED);
}

/* All is opened before the plugin runs, so that it cannot use up what that takes. */
static int prepare_init(struct orders *orders) {
    for (struct probe *probe = orders->probes; probe < orders->probes + FAMILIES; probe++)
        must(!probe->address.ss_family || open_probe(probe), "get a UDP port to probe the rules");
    sigset_t all;
    sigfillset(&all);
    must(sigprocmask(SIG_SETMASK, &all, NULL) == 0, "block signals");
    sigdelset(&all, SIGALRM); /* it stays pending, where no flood of other signals can hide it */
    int signals = signalfd(-1, &all, 0);
    must(signals >= 0, "watch for signals");
    alarm(orders->seconds_to_live);
    return signals;
}

int main(void) {
    static struct orders orders;
    must(getpid() == 1, "run outside mcp-launcher");
    prctl(PR_SET_NAME, "loader", 0, 0, 0); /* not the number that we were executed by */
    receive(&orders, sizeof orders);
    must(orders.size == sizeof orders, "follow the orders of another version");
    char **variables = receive_words(orders.variables_size);
    char **writable = receive_words(orders.text_size);
    char **command = writable + orders.writable_count;

    int signals = prepare_init(&orders);
    confine(&orders, writable);
    pid_t child = fork();
    must(child >= 0, "fork");
    if (child > 0)
        be_init(child, &orders, signals);
    if (command[0])
        stand_in_as_parent();
    prepare_plugin(variables);
    wait_for_go(orders.log);

    /* ---- The plugin's code runs from here on, starting with its constructors. ---- */

    if (command[0])
        run_command(command);
    run_library();
}
