/* What the supervisor becomes once the sandbox is gone: says which limit, if any, ended the plugin,
 * records the exit, and exits with its status. */
#include "helpers.h"
#include <err.h>

enum { SUBJECT = 1, PLUGIN, STATUS, STOPPED_BY, MEMORY_EVENTS, CPU_USED, CPU_BUDGET, WORD_COUNT };

/* The limit's place in LIMITS, or -1. */
static int fatal_limit(char *const argv[], int status) {
    const char *kills = strstr(argv[MEMORY_EVENTS], "oom_kill ");
    long budget = strtol(argv[CPU_BUDGET], NULL, 10), used = strtol(argv[CPU_USED], NULL, 10);
    if (strcmp(argv[STOPPED_BY], "timeout") == 0)
        return TIMEOUT_SECONDS;
    if (status != 0 && kills && kills[strlen("oom_kill ")] != '0')
        return MEMORY_MB;
    /* One that catches SIGXCPU is killed a second later. */
    if (budget && (status == 128 + SIGXCPU || (status == 128 + SIGKILL && used >= budget)))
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
    if (strcmp(argv[STOPPED_BY], "firewall") == 0) {
        snprintf(cause, sizeof cause,
            "the firewall rules vanished, so the plugin was killed; run 'sudo mcp-admin setup'");
        send_audit("firewall_lost", -1, cause);
    } else if (limit >= 0) {
        snprintf(cause, sizeof cause,
            "the %s limit ended the plugin; raise %s in " PLUGIN_DIR "/%s.conf", names[limit],
            LIMITS[limit].key, argv[PLUGIN]);
    }
    send_audit("exit", status, cause);
    /* A client that does not read stderr must not keep us alive. */
    if (*cause && poll(&(struct pollfd){STDERR_FILENO, POLLOUT, 0}, 1, 500) > 0)
        fprintf(stderr, PROGRAM ": %s\n", cause);
    return status;
}
