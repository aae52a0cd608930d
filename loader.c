/* loader CONFIG-FD: pid 1 of the jail. It takes the last confinement steps, forks the plugin, and
 * outlives neither it nor the supervisor. Read main first. */
#include "lib/common.h"
#include "lib/loader-config.h"
#include "lib/start-up.h"
#include <dlfcn.h>
#include <linux/landlock.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

/* FILTER_unix and FILTER_no_unix, which scripts/mkfilter.c makes from syscalls.h. */
#include "filters.h"

enum { EXIT_KILLED = 128 + SIGKILL };

static struct loader_config config;
static char **variables, **writable, **working_folder, **command; /* each ends with NULL */
static struct probe probes[FAMILIES];

/* Why the plugin could not be loaded. Its own stderr cannot speak for us, so its process shares
 * this with pid 1, until it is loaded. */
static char *failure;

static void must(bool succeeded, const char *action) {
    if (succeeded)
        return;
    fprintf(stderr, "loader: cannot %s: %m\n", action);
    _exit(EXIT_REFUSED);
}

static void receive(void *bytes, size_t size) {
    ssize_t received = recv(STDERR_FILENO, bytes, size, MSG_WAITALL);
    must(received == (ssize_t)size, "hear the supervisor");
}

static char **read_list(FILE *in) {
    size_t count;
    must(fread(&count, sizeof count, 1, in) == 1, "read its config");
    char **list = calloc(count + 1, sizeof *list);
    must(list != NULL, "allocate memory");
    for (size_t i = 0; i < count; i++) {
        size_t capacity = 0;
        ssize_t size = getdelim(&list[i], &capacity, '\0', in);
        must(size > 0 && list[i][size - 1] == '\0', "read its config");
    }
    return list;
}

static void read_config(const char *descriptor) {
    size_t size;
    FILE *in = fdopen((int)strtol(descriptor, NULL, 10), "r");
    must(in != NULL, "read its config");
    must(fread(&size, sizeof size, 1, in) == 1, "read its config");
    must(size == sizeof config, "follow the config of another version");
    must(fread(&config, size, 1, in) == 1, "read its config");
    variables = read_list(in);
    writable = read_list(in);
    working_folder = read_list(in);
    command = read_list(in);
    fclose(in);
}

static void allow(long ruleset, const char *path, uint64_t rights) {
    int place = open(path, O_PATH | O_DIRECTORY);
    if (place < 0 && errno == ENOTDIR) {
        place = open(path, O_PATH);
        rights = config.single_file_rights;
    }
    must(place >= 0, "open a place in the jail");
    struct landlock_path_beneath_attr rule = {.allowed_access = rights, .parent_fd = place};
    if (syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) != 0)
        must(errno == EBADFD, "allow a place"); /* a file in memory needs no rule */
    close(place);
}

/* Behind the mounts: a folder's descriptor that someone sends in opens only what lies below a place
 * of the jail's. */
static void apply_landlock(void) {
    long ruleset =
        syscall(SYS_landlock_create_ruleset, &config.landlock, sizeof config.landlock, 0);
    must(ruleset >= 0, "prepare Landlock");
    allow(ruleset, "/", config.read_rights);
    for (char **path = writable; *path; path++)
        allow(ruleset, *path, config.landlock.files);
    must(syscall(SYS_landlock_restrict_self, ruleset, 0) == 0, "apply Landlock");
}

static void confine(void) {
    const struct sock_fprog *filter = config.unix_sockets ? &FILTER_unix : &FILTER_no_unix;
    if (config.landlock.files != 0)
        apply_landlock();
    must(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, filter, 0, 0) == 0, "load the filter");
    /* Otherwise the plugin, with the same uid, could rewrite us through /proc/1. */
    must(prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) == 0, "protect pid 1");
}

/* Unlike sigaction, the raw call also resets the two signals that libc keeps to itself. */
static void reset_signals(void) {
    static const long default_action[8]; /* all zeros is SIG_DFL on every architecture */
    for (int number = 1; number < NSIG; number++) {
        if (number == SIGKILL || number == SIGSTOP)
            continue;
        long result = syscall(SYS_rt_sigaction, number, default_action, NULL, NSIG / 8);
        must(result == 0, "reset signals");
    }
}

static void prepare_plugin(void) {
    must(setsid() >= 0, "leave bwrap's process group");
    must(prctl(PR_SET_DUMPABLE, 1, 0, 0, 0) == 0, "give the plugin its own /proc files");
    reset_signals();
    environ = variables;
    must(chdir(working_folder[0]) == 0, "enter the folder that PWD names");
}

/* Afterwards only stdin, stdout and the log are open. */
static void wait_for_go(void) {
    char word = READY;
    must(write(STDERR_FILENO, &word, 1) == 1, "reach the supervisor");
    receive(&word, 1);
    must(word == GO, "understand the supervisor");
    /* Again, as the supervisor may since have protected that folder with a mount. */
    must(chdir(working_folder[0]) == 0, "enter the folder that PWD names");
    must(dup2(config.log, STDERR_FILENO) == STDERR_FILENO, "hand over stderr");
    must(close_range(3, ~0U, 0) == 0, "close descriptors");
    sigset_t none;
    sigemptyset(&none);
    must(sigprocmask(SIG_SETMASK, &none, NULL) == 0, "unblock signals");
}

static _Noreturn void cannot_run(const char *what, const char *cause) {
    snprintf(failure, MAX_REFUSAL, "%s: %s", what, cause);
    _exit(EXIT_CANNOT_LOAD);
}

/* A name is looked up in the fixed PATH, whatever the manifest gives the plugin. A path is executed
 * as it is, so that libc never tries a shell. */
static _Noreturn void run_command(void) {
    /* Grow the table of descriptors now: once there are threads, each doubling waits for RCU. */
    close(fcntl(STDIN_FILENO, F_DUPFD, 255));
    static char *only_path[] = {JAIL_PATH, NULL};
    environ = only_path;
    if (command[0][0] == '/')
        execve(command[0], command, variables);
    else
        execvpe(command[0], command, variables);
    cannot_run(command[0], strerror(errno));
}

static _Noreturn void run_library(void) {
    void *library = dlopen("/app/plugin.so", RTLD_NOW);
    if (!library)
        cannot_run("the plugin", dlerror());
    void (*mcp_main)(void) = (void (*)(void))dlsym(library, "mcp_main");
    if (!mcp_main)
        cannot_run("the plugin", dlerror());
    must(munmap(failure, MAX_REFUSAL) == 0, "part from pid 1");
    mcp_main();
    exit(0);
}

/* Exits as a shell would, if that child is among the dead. */
static void reap(pid_t child, int flags) {
    int status;
    pid_t dead;
    while ((dead = waitpid(-1, &status, flags)) > 0) {
        if (dead != child)
            continue;
        if (getpid() == 1 && failure[0])
            fprintf(stderr, "cannot run %.*s", MAX_REFUSAL, failure);
        if (WIFEXITED(status))
            _exit(WEXITSTATUS(status));
        _exit(128 + WTERMSIG(status));
    }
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
static _Noreturn void be_init(pid_t child, int signals) {
    enum { LAUNCHER, SIGNALS, WATCHED };
    struct pollfd watch[] = {
        [LAUNCHER] = {config.launcher, .events = POLLIN}, [SIGNALS] = {signals, .events = POLLIN}};
    while (!probe_leaves(&probes[0]) && !probe_leaves(&probes[1])) {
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
static int prepare_init(void) {
    if (config.watches_rules)
        receive(probes, sizeof probes);
    for (int i = 0; i < FAMILIES; i++)
        must(open_probe(&probes[i]), "get a UDP port to probe the rules");
    sigset_t all;
    sigfillset(&all);
    must(sigprocmask(SIG_SETMASK, &all, NULL) == 0, "block signals");
    sigdelset(&all, SIGALRM); /* it stays pending, where no flood of other signals can hide it */
    int signals = signalfd(-1, &all, 0);
    must(signals >= 0, "watch for signals");
    alarm(config.seconds_to_live);
    return signals;
}

int main(int argc, char *argv[]) {
    must(getpid() == 1 && argc == 2, "run outside mcp-launcher");
    prctl(PR_SET_NAME, "loader", 0, 0, 0); /* not the number that we were executed by */
    read_config(argv[1]);
    int signals = prepare_init();
    confine();

    failure = mmap(NULL, MAX_REFUSAL, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANON, -1, 0);
    must(failure != MAP_FAILED, "allocate memory");
    pid_t child = fork();
    must(child >= 0, "fork");
    if (child > 0)
        be_init(child, signals);
    if (command[0])
        stand_in_as_parent();
    prepare_plugin();
    wait_for_go();

    /* ---- The plugin's code runs from here on, starting with its constructors. ---- */

    if (command[0])
        run_command();
    run_library();
}
