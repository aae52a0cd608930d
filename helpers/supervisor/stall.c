#include "stall.h"
#include <poll.h>
#include <signal.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <time.h>

enum { ANSWER_MS = 300 };

/* Of the process and all below it, in nanoseconds. Not of the relay, which wakes by itself. */
static long long cpu_time(pid_t pid) {
    const char *name = read_text(AT_FDCWD, format("/proc/%d/comm", pid));
    if (name && same(name, "relay\n"))
        return 0;
    clockid_t clock;
    struct timespec used = {0};
    if (clock_getcpuclockid(pid, &clock) == 0)
        clock_gettime(clock, &used);
    long long total = used.tv_sec * 1000000000LL + used.tv_nsec;

    const char *found = read_text(AT_FDCWD, format("/proc/%d/task/%d/children", pid, pid));
    char *children = format("%s", found ? found : "");
    for (pid_t child; (child = (pid_t)strtol(children, &children, 10)) > 0;)
        total += cpu_time(child);
    return total;
}

long long work_done(const struct launch *launch) {
    return cpu_time(launch->handles.sandbox) + (launch->task > 0 ? cpu_time(launch->task) : 0);
}

/* No cache answers statfs. A child asks, so that we do not get stuck ourselves. */
static bool answers(const char *path) {
    pid_t child = fork();
    if (child == 0) {
        struct statfs system;
        close_range(0, ~0U, 0);
        _exit(statfs(path, &system) != 0);
    }
    if (child < 0)
        return true;
    struct pollfd done = {.fd = open_pidfd(child), .events = POLLIN};
    bool answered = poll(&done, 1, ANSWER_MS) != 0 || done.fd < 0;
    kill(child, SIGKILL);
    poll(&done, 1, ANSWER_MS);
    waitpid(child, NULL, WNOHANG);
    close(done.fd);
    return answered;
}

void refuse_stalled(const struct launch *launch) {
    const struct list *workspaces = &launch->host_folders;
    struct list suspects = {0};
    append(&suspects, format(PLUGIN_DIR "/%s", launch->request.plugin));
    append(&suspects, format(PLUGIN_DIR "/%s.so", launch->request.plugin));
    append(&suspects, format(STATE_DIR "/%s", launch->request.profile.name));
    for (size_t i = 0; i < workspaces->count; i++)
        append(&suspects, workspaces->items[i]);
    for (size_t i = 0; i < suspects.count; i++)
        if (!answers(suspects.items[i]))
            refuse("stalled",
                "start-up made no progress for %d seconds, as %.400s does not answer; mend or "
                "unmount its file system",
                STALL_SECONDS, suspects.items[i]);
    refuse("stalled",
        "start-up made no progress for %d seconds; look for a hung mount below the plugin's "
        "folder, its workspaces or /usr",
        STALL_SECONDS);
}
