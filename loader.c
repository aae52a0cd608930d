/* Pid 1 of the jail: take the last confinement steps, fork the plugin, outlive neither it nor the
 * supervisor. */
#include "launcher.h"
#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>

/* FILTER_unix and FILTER_no_unix, which mkfilter.c makes from the tables in profiles.h. */
#include "filters.h"

void must(bool succeeded, const char *action) {
    if (succeeded)
        return;
    fprintf(stderr, "loader: cannot %s: %m\n", action);
    _exit(EXIT_REFUSED);
}

/* False before Linux 6.12. The ruleset is spelt out because headers lag behind kernels. */
static bool hide_abstract_sockets(void) {
    const uint64_t ruleset[] = {0, 0, 1}; /* files, network, LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET */
    int fd = (int)syscall(SYS_landlock_create_ruleset, &ruleset, sizeof ruleset, 0);
    if (fd < 0 && (errno == E2BIG || errno == ENOSYS || errno == EOPNOTSUPP))
        return false;
    must(fd >= 0 && syscall(SYS_landlock_restrict_self, fd, 0) == 0, "apply Landlock");
    return true;
}

static void confine(const struct settings *settings) {
    bool unix_is_safe = hide_abstract_sockets() || !settings->shut_off_host;
    const struct sock_fprog *filter = unix_is_safe ? &FILTER_unix : &FILTER_no_unix;
    must(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, filter, 0, 0) == 0, "load the filter");
    /* Otherwise the plugin, with the same uid, could rewrite us through /proc/1. */
    must(prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) == 0, "protect pid 1");
}

static void lower_limit(int resource, rlim_t soft, rlim_t hard) {
    struct rlimit limit = {0};
    must(getrlimit(resource, &limit) == 0, "read a limit");
    limit = (struct rlimit){MIN(limit.rlim_cur, soft), MIN(limit.rlim_max, hard)};
    must(setrlimit(resource, &limit) == 0, "set a limit");
}

/* Set in here, RLIMIT_NPROC counts this jail alone, pid 1 too, and not the whole profile. The CPU
 * limit is soft for its first second, so that SIGXCPU tells why the plugin died. */
static void apply_limits(const long limits[], bool in_cgroup) {
    lower_limit(RLIMIT_CORE, 0, 0);
    lower_limit(RLIMIT_NICE, 0, 0);
    for (int i = 0; i < LIMIT_COUNT; i++) {
        rlim_t value = (rlim_t)limits[i] * LIMITS[i].unit + (i == PROCESSES);
        if (value && !(i == MEMORY_MB && in_cgroup))
            lower_limit(LIMITS[i].resource, value, value + (i == CPU_SECONDS));
    }
    if (limits[NICE] && limits[NICE] > getpriority(PRIO_PROCESS, 0))
        must(setpriority(PRIO_PROCESS, 0, (int)limits[NICE]) == 0, "lower the priority");
}

/* Returns only on failure, with the cause. A name is looked up in the fixed PATH, whatever the
 * manifest gives the plugin; a path is executed as it is, so that libc never tries a shell. */
static const char *run_command(char *const words[]) {
    char **variables = environ;
    static char *fixed[] = {JAIL_PATH, NULL};
    environ = fixed;
    (words[0][0] == '/' ? execve : execvpe)(words[0], words, variables);
    return strerror(errno);
}

static const char *run_library(void) {
    void *library = dlopen("/app/plugin.so", RTLD_NOW);
    void (*mcp_main)(void) = library ? (void (*)(void))dlsym(library, "mcp_main") : NULL;
    if (!mcp_main)
        return dlerror();
    mcp_main();
    exit(0);
}

static _Noreturn void run_plugin(const struct settings *settings, char *strings, const char *end) {
    static struct list command;
    must(setsid() >= 0, "leave bwrap's process group");
    must(prctl(PR_SET_DUMPABLE, 1, 0, 0, 0) == 0, "give the plugin its own /proc files");
    must(clearenv() == 0, "clear the environment");
    for (int i = 0; strings < end; strings += strlen(strings) + 1, i++)
        if (i < settings->variable_count)
            must(putenv(strings) == 0, "set a variable");
        else
            command.items[command.count++] = strings;
    const char *folder = getenv("PWD");
    must(folder && !chdir(folder), "enter the folder that PWD names");
    apply_limits(settings->limits, settings->in_cgroup);

    must(dup2(settings->stderr_fd, 3) == 3 && close_range(4, ~0U, 0) == 0, "close files");
    must(write(CONTROL, "", 1) == 1, "reach the supervisor");
    must(dup2(3, STDERR_FILENO) == STDERR_FILENO && close(3) == 0, "hand over stderr");
    must(sigprocmask(SIG_SETMASK, &(sigset_t){0}, NULL) == 0, "unblock signals");

    /* ---- The plugin's code runs from here on, starting with its constructors. ---- */

    const char *cause = command.count ? run_command((char *const *)command.items) : run_library();
    fprintf(stderr, PROGRAM ": cannot run %s: %s; see DIAGNOSTICS in mcp-launcher(1)\n",
        command.count ? command.items[0] : "the plugin", cause);
    _exit(EXIT_CANNOT_LOAD);
}

/* Returning ends pid 1, and with it every process in the jail. */
static int serve_as_init(pid_t plugin, int deaths) {
    struct pollfd watch[] = {{CONTROL, POLLIN, 0}, {deaths, POLLIN, 0}};
    while (poll(watch, COUNT(watch), -1) > 0) {
        struct signalfd_siginfo death;
        char number = 0;
        int status;
        if (watch[0].revents && (read(CONTROL, &number, 1) != 1 || kill(plugin, number) != 0))
            break;
        if (watch[1].revents && read(deaths, &death, sizeof death) < 0)
            break;
        for (pid_t child; (child = waitpid(-1, &status, WNOHANG)) > 0;)
            if (child == plugin)
                return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }
    return 128 + SIGKILL;
}

int main(int argc, char *argv[]) {
    struct stat file;
    int fd = argc >= 2 ? (int)strtol(argv[1], NULL, 10) : -1;
    must(getpid() == 1 && fstat(fd, &file) == 0, "run outside mcp-launcher");
    char *bytes = mmap(NULL, file.st_size, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
    must(bytes != MAP_FAILED, "read the settings");
    const struct settings *settings = (void *)bytes;

    prctl(PR_SET_NAME, "loader", 0, 0, 0); /* not the number that we were executed by */
    sigset_t child_died;
    sigemptyset(&child_died);
    sigaddset(&child_died, SIGCHLD);
    int deaths = signalfd(-1, &child_died, 0);
    must(deaths >= 0 && sigprocmask(SIG_BLOCK, &child_died, NULL) == 0, "watch for children");

    confine(settings);
    pid_t plugin = fork();
    must(plugin >= 0, "fork");
    if (plugin == 0)
        run_plugin(settings, bytes + sizeof *settings, bytes + file.st_size);
    return serve_as_init(plugin, deaths);
}
