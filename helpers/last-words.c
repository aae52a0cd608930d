/* What the supervisor becomes once the sandbox is gone: says which limit, if any, ended the plugin,
 * records the exit, and exits with its status. */
#include "helpers.h"
#include <err.h>

enum { SUBJECT = 1, PLUGIN, STATUS, STOPPED_BY, MEMORY_EVENTS, CPU_BUDGET, WORD_COUNT };

static bool stopped_by(char *const argv[], const char *reason) {
    return strcmp(argv[STOPPED_BY], reason) == 0;
}

/* What the supervisor's children used survives the exec. Its clock is coarser than the limit's. */
static bool spent(long budget) {
    struct rusage used = {0};
    getrusage(RUSAGE_CHILDREN, &used);
    long long ms = (used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1000LL +
        (used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1000;
    return budget && ms >= budget * 800LL;
}

/* The limit's place in LIMITS, or -1. A plugin that catches SIGXCPU is killed a second later. */
static int fatal_limit(char *const argv[], int status) {
    const char *kills = strstr(argv[MEMORY_EVENTS], "oom_kill ");
    if (*argv[STOPPED_BY])
        return stopped_by(argv, "timeout") ? TIMEOUT_SECONDS : -1;
    if (status == 128 + SIGKILL && kills && kills[strlen("oom_kill ")] != '0')
        return MEMORY_MB;
    if ((status == 128 + SIGXCPU || status == 128 + SIGKILL) &&
        spent(strtol(argv[CPU_BUDGET], NULL, 10)))
        return CPU_SECONDS;
    return status == 128 + SIGXFSZ ? FILE_SIZE_MB : -1;
}

int main(int argc, char *argv[]) {
    static const char *const names[LIMIT_COUNT] = {[TIMEOUT_SECONDS] = "time",
        [MEMORY_MB] = "memory",
        [CPU_SECONDS] = "CPU",
        [FILE_SIZE_MB] = "file size"};
    char cause[512] = "";
    if (argc != WORD_COUNT)
        errx(2, "only mcp-launcher runs this");
    int status = (int)strtol(argv[STATUS], NULL, 10), limit = fatal_limit(argv, status);
    open_audit(argv[SUBJECT]);
    if (stopped_by(argv, "firewall")) {
        snprintf(cause, sizeof cause,
            "the firewall rules vanished, so the plugin was killed; run 'sudo mcp-admin setup'");
        send_audit("firewall_lost", -1, cause);
    } else if (limit >= 0) {
        snprintf(cause, sizeof cause,
            "the %s limit ended the plugin; raise %s in " PLUGIN_DIR "/%s.conf", names[limit],
            LIMITS[limit].key, argv[PLUGIN]);
    }
    /* The caller brought these two about, and needs no telling. */
    send_audit("exit", status,
        stopped_by(argv, "caller")      ? "the caller died"
            : stopped_by(argv, "grace") ? "the plugin outlasted its grace"
                                        : cause);
    /* A client that does not read stderr must not keep us alive. */
    if (*cause && poll(&(struct pollfd){STDERR_FILENO, POLLOUT, 0}, 1, 500) > 0)
        fprintf(stderr, PROGRAM ": %s\n", cause);
    return status;
}
