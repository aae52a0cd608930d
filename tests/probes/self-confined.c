/* self-confined none|nothing-more|threads|resolver FILE: confines itself as a helper does, then
 * names each attempt that works. FILE is one that its user may read and write, outside the
 * system's. */
#include "lib/confine.h"
#include <netinet/in.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>

/* Not by stdio, which would make calls of its own. */
static void report(const char *attempt, bool has_worked) {
    if (has_worked && write(STDOUT_FILENO, attempt, strlen(attempt)) < 0)
        _exit(1);
}

static void *do_nothing(void *argument) {
    return argument;
}

static bool forks(void) {
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    return child > 0;
}

int main(int argc, char *argv[]) {
    static const char *const calls[] = {"write", "prctl", "exit_group", NULL};
    static const char *const levels[] = {[NOTHING_MORE] = "nothing-more",
        [THREADS] = "threads",
        [THREADS_AND_RESOLVER] = "resolver"};
    if (argc != 3)
        return 2;
    for (enum needs needs = 0; needs < COUNT(levels); needs++)
        if (same(argv[1], levels[needs]) && !confine(calls, needs))
            return 1;
    pthread_t thread;
    report(" dumpable", prctl(PR_GET_DUMPABLE, 0, 0, 0, 0) != 0);
    report(" unlisted-call", chdir("/") == 0);
    report(" fork", forks());
    report(" thread", pthread_create(&thread, NULL, do_nothing, NULL) == 0);
    report(" other-ioctl", ioctl(STDOUT_FILENO, FIOCLEX) == 0);
    report(" read-etc", open("/etc/passwd", O_RDONLY) >= 0);
    report(" read-file", open(argv[2], O_RDONLY) >= 0);
    report(" write-file", open(argv[2], O_WRONLY) >= 0);
    report(" tcp", socket(AF_INET, SOCK_STREAM, 0) >= 0);
    report(" other-socket", socket(AF_NETLINK, SOCK_RAW, 15) >= 0); /* the devices' events */
    _exit(0);
}
