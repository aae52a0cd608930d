/* Pid 1 of the jail: take the last confinement steps, fork the plugin, and outlive neither it nor
 * the supervisor. Read main first. */
#include "loader.h"
#include <argz.h>
#include <dlfcn.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* FILTER_unix and FILTER_no_unix, which tools/mkfilter.c makes from syscalls.h. */
#include "filters.h"

enum { EXIT_REFUSED = 125, EXIT_CANNOT_LOAD = 126 };

static void must(bool succeeded, const char *action) {
    if (succeeded)
        return;
    fprintf(stderr, "loader: cannot %s: %m\n", action);
    _exit(EXIT_REFUSED);
}

static void receive(void *bytes, size_t size) {
    must(
        recv(STDERR_FILENO, bytes, size, MSG_WAITALL) == (ssize_t)size, "hear from the supervisor");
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

/* False before Linux 6.12. The ruleset is spelt out because headers lag behind kernels. */
static bool hide_abstract_sockets(void) {
    const uint64_t ruleset[] = {0, 0, 1}; /* files, network, LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET */
    int fd = (int)syscall(SYS_landlock_create_ruleset, &ruleset, sizeof ruleset, 0);
    if (fd < 0 && (errno == E2BIG || errno == ENOSYS || errno == EOPNOTSUPP))
        return false;
    must(fd >= 0, "prepare Landlock");
    must(syscall(SYS_landlock_restrict_self, fd, 0) == 0, "apply Landlock");
    return true;
}

static void confine(const struct orders *orders) {
    const struct sock_fprog *filter = &FILTER_unix;
    if (!hide_abstract_sockets() && orders->shut_off_host)
        filter = &FILTER_no_unix;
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

static void prepare_plugin(const struct orders *orders, char **variables) {
    must(setsid() >= 0, "leave bwrap's process group");
    must(prctl(PR_SET_DUMPABLE, 1, 0, 0, 0) == 0, "give the plugin its own /proc files");
    reset_signals();
    must(clearenv() == 0, "clear the environment");
    for (size_t i = 0; i < orders->variable_count; i++)
        must(putenv(variables[i]) == 0, "set a variable");
    const char *folder = getenv("PWD");
    must(folder && chdir(folder) == 0, "enter the folder that PWD names");
    /* Set in here, RLIMIT_NPROC counts this jail alone, and not the whole profile. */
    for (int resource = 0; resource < RLIM_NLIMITS; resource++)
        must(setrlimit(resource, &orders->rlimits[resource]) == 0, "set a limit");
    if (orders->nice > 0)
        must(setpriority(PRIO_PROCESS, 0, orders->nice) == 0, "lower the priority");
}

/* Afterwards only stdin, stdout and the log are open. */
static void wait_for_go(int log) {
    char word = READY;
    must(dup2(log, 3) == 3, "keep the log");
    must(close_range(4, ~0U, 0) == 0, "close descriptors");
    must(write(STDERR_FILENO, &word, 1) == 1, "reach the supervisor");
    receive(&word, 1);
    must(dup2(3, STDERR_FILENO) == STDERR_FILENO, "hand over stderr");
    must(close(3) == 0, "close a descriptor");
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

/* Ends pid 1, and with it every process in the jail, if the plugin is among the dead. */
static void reap(int deaths, pid_t plugin) {
    struct signalfd_siginfo death;
    int status;
    must(read(deaths, &death, sizeof death) > 0, "hear of a death");
    for (pid_t child; (child = waitpid(-1, &status, WNOHANG)) > 0;)
        if (child == plugin)
            _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

/* Returns when the supervisor has gone. */
static void serve_as_init(pid_t plugin, int lifeline, int deaths) {
    struct pollfd watch[] = {{.fd = lifeline, .events = POLLIN}, {.fd = deaths, .events = POLLIN}};
    while (poll(watch, 2, -1) > 0) {
        char number;
        if (watch[1].revents)
            reap(deaths, plugin);
        if (!watch[0].revents)
            continue;
        if (read(lifeline, &number, 1) != 1)
            return;
        must(kill(plugin, number) == 0, "pass a signal on");
    }
}

int main(void) {
    must(getpid() == 1, "run outside mcp-launcher");
    prctl(PR_SET_NAME, "loader", 0, 0, 0); /* not the number that we were executed by */
    sigset_t child_died;
    sigemptyset(&child_died);
    sigaddset(&child_died, SIGCHLD);
    must(sigprocmask(SIG_BLOCK, &child_died, NULL) == 0, "block a signal");
    int deaths = signalfd(-1, &child_died, 0);
    must(deaths >= 0, "watch for children");

    struct orders orders;
    receive(&orders, sizeof orders);
    must(orders.size == sizeof orders, "follow the orders of another version");
    static char **words;
    words = receive_words(orders.text_size);
    confine(&orders);
    pid_t plugin = fork();
    must(plugin >= 0, "fork");
    if (plugin > 0) {
        serve_as_init(plugin, orders.lifeline, deaths);
        return 128 + SIGKILL;
    }
    prepare_plugin(&orders, words);
    wait_for_go(orders.log);

    /* ---- The plugin's code runs from here on, starting with its constructors. ---- */

    if (words[orders.variable_count])
        run_command(words + orders.variable_count);
    run_library();
}
