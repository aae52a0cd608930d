#include "exit-report.h"
#include "cgroup.h"
#include "lib/audit.h"
#include "usage.h"
#include <signal.h>
#include <sys/resource.h>

/* The kernel's sum for our children has another clock than the limit, and lags on a busy host. */
static bool cpu_was_spent(long budget) {
    struct rusage used = {0};
    getrusage(RUSAGE_CHILDREN, &used);
    long long seconds = used.ru_utime.tv_sec + used.ru_stime.tv_sec;
    long long ms = seconds * 1000 + (used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1000;
    return ms >= budget * 800LL;
}

static const char *raise_it(const struct launch *launch, enum limit limit) {
    return format(
        "raise %s in " MANIFEST_PATH, launch->config.limits[limit].key, launch->request.plugin);
}

static const char *limit_ended_it(const char *what, enum limit limit, const struct launch *launch) {
    return format("the %s limit ended the plugin; %s", what, raise_it(launch, limit));
}

static const char *limit_may_have(
    const char *evidence, enum limit limit, const struct launch *launch) {
    return format(
        "the plugin failed, and %s; if that is why, %s", evidence, raise_it(launch, limit));
}

/* Empty if no limit is to blame. A plugin that catches SIGXCPU is killed a second later. */
static const char *why_it_died(const struct launch *launch, struct ending ending) {
    int signal = ending.status - 128;
    if (ending.status == 0)
        return "";
    long budget = limit_of(launch, CPU_SECONDS);
    if (budget && (signal == SIGXCPU || (signal == SIGKILL && cpu_was_spent(budget))))
        return limit_ended_it("CPU", CPU_SECONDS, launch);
    if (signal == SIGXFSZ)
        return limit_ended_it("file size", FILE_SIZE_MB, launch);
    if (signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT ||
        signal == SIGPIPE) /* it was asked to go */
        return "";
    if (ending.complained_of != LIMIT_COUNT)
        return limit_may_have("its last lines speak of a limit", ending.complained_of, launch);
    if (cgroup_ran_out_of_processes(launch->handles.all_cgroups))
        return limit_may_have("it had run out of processes", PROCESSES, launch);
    if (full_folder())
        return limit_may_have(format("%.200s was full", full_folder()), TMP_MB, launch);
    return "";
}

void report_exit(const struct launch *launch, struct ending ending) {
    int log = launch->audit_log;
    const char *subject = audit_subject(&launch->request);
    const char *cause = "";
    bool caller_knows = false;
    switch (ending.cause) {
    case ENDED_BY_ITSELF:
        cause = why_it_died(launch, ending);
        break;
    case OUT_OF_MEMORY:
        cause = limit_ended_it("memory", MEMORY_MB, launch);
        break;
    case TIMED_OUT:
        cause = limit_ended_it("time", TIMEOUT_SECONDS, launch);
        break;
    case FIREWALL_LOST:
        cause = "the firewall rules vanished, so the plugin was killed; run 'sudo mcp-admin setup'";
        audit(log, subject, "firewall_lost", cause);
        break;
    case CANNOT_WATCH:
        cause =
            "the supervisor could not go on watching, so the plugin was killed; launch it again";
        break;
    case CALLER_DIED:
        cause = "the caller died";
        caller_knows = true;
        break;
    case GRACE_RAN_OUT:
        cause = "the plugin outlasted its grace";
        caller_knows = true;
        break;
    }
    audit(log, format("%s,\"status\":%d", subject, ending.status), "exit", cause);
    if (cause[0] != '\0' && !caller_knows)
        say(cause);
}
