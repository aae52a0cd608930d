#include "rlimits.h"
#include <sched.h>
#include <sys/param.h>
#include <sys/resource.h>

/* RLIMIT_DATA counts what a process reserves, not what it uses, so it can only be a backstop. */
enum { ROOM_TO_RESERVE_MB = 256 * 1024 };

/* From linux/ioprio.h, which older headers lack. */
enum { IO_OF_PROCESS = 1, IO_CLASS_SHIFT = 13, IO_REAL_TIME = 1 };

/* Our uid made the jail's user namespace, which gives us the right. */
static void lower(pid_t plugin, int resource, rlim_t soft, rlim_t hard) {
    struct rlimit limit;
    must(getrlimit(resource, &limit) == 0, "read a limit");
    limit.rlim_cur = MIN(limit.rlim_cur, soft);
    limit.rlim_max = MIN(limit.rlim_max, hard);
    must(prlimit(plugin, resource, &limit, NULL) == 0, "set a limit");
}

static void cap(pid_t plugin, int resource, rlim_t value) {
    lower(plugin, resource, value, value);
}

/* Our own priority says nothing of the plugin's, as the caller can change ours. */
static void lower_priority(pid_t plugin, int wanted) {
    errno = 0;
    int current = getpriority(PRIO_PROCESS, plugin);
    must(errno == 0, "read the priority");
    if (wanted > current)
        must(setpriority(PRIO_PROCESS, plugin, wanted) == 0, "lower the priority");
}

/* A caller may be spared by the out-of-memory killer, or get the CPU or the disk in real time. Its
 * plugin is not. We look at the plugin, as the caller can change what we have. */
static void end_callers_favours(pid_t plugin) {
    const char *path = format("/proc/%d/oom_score_adj", plugin);
    const char *adjustment = read_text(AT_FDCWD, path);
    must(adjustment != NULL, "read oom_score_adj");
    if (adjustment[0] == '-') {
        int fd = open(path, O_WRONLY);
        must(fd >= 0 && write(fd, "0", 1) == 1, "reset oom_score_adj");
        close(fd);
    }
    int policy = sched_getscheduler(plugin);
    must(policy >= 0, "read the scheduling policy");
    if (policy == SCHED_FIFO || policy == SCHED_RR)
        must(sched_setscheduler(plugin, SCHED_OTHER, &(struct sched_param){0}) == 0,
            "leave real time");
    long disk = syscall(SYS_ioprio_get, IO_OF_PROCESS, plugin);
    must(disk >= 0 || errno == ENOSYS, "read the I/O class");
    if (disk >> IO_CLASS_SHIFT == IO_REAL_TIME)
        must(syscall(SYS_ioprio_set, IO_OF_PROCESS, plugin, 0) == 0,
            "leave the real-time I/O class");
}

void limit_process(const struct launch *launch) {
    pid_t plugin = launch->plugin;
    long cpu_seconds = limit_of(launch, CPU_SECONDS);
    cap(plugin, RLIMIT_CORE, 0);
    cap(plugin, RLIMIT_NICE, 0);
    /* This counts the jail's own user namespace, pid 1 and a command's parent too, and not the
     * whole profile. */
    cap(plugin, RLIMIT_NPROC, limit_of(launch, PROCESSES) + launch->config.tasks_in_jail);
    cap(plugin, RLIMIT_NOFILE, limit_of(launch, OPEN_FILES));
    cap(plugin, RLIMIT_FSIZE, limit_of(launch, FILE_SIZE_MB) * MB);
    if (!launch->request.has_cgroup)
        cap(plugin, RLIMIT_DATA, (limit_of(launch, MEMORY_MB) + ROOM_TO_RESERVE_MB) * MB);
    /* It is soft for its first second, so that SIGXCPU tells why the plugin died. */
    if (cpu_seconds)
        lower(plugin, RLIMIT_CPU, cpu_seconds, cpu_seconds + 1);
    lower_priority(plugin, (int)limit_of(launch, NICE));
    end_callers_favours(plugin);
}
