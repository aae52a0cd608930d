#include "exit-report.h"
#include "cgroup.h"
#include "lib/audit.h"
#include "usage.h"
#include <signal.h>
#include <sys/resource.h>

struct reason {
    const char *code; /* NULL if the plugin ended of its own accord */
    const char *text;
    bool caller_knows;
};

static const struct reason NO_REASON = {.text = ""};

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

static struct reason limit_ended_it(
    const char *code, const char *what, enum limit limit, const struct launch *launch) {
    return (struct reason){
        code, .text = format("the %s limit ended the plugin; %s", what, raise_it(launch, limit))};
}

static struct reason limit_may_have(
    const char *evidence, enum limit limit, const struct launch *launch) {
    return (struct reason){"maybe-limit",
        .text = format(
            "the plugin failed, and %s; if that is why, %s", evidence, raise_it(launch, limit))};
}

/* A plugin that catches SIGXCPU is killed a second later. */
static struct reason why_it_died(const struct launch *launch, struct ending ending) {
    int signal = ending.status - 128;
    if (ending.status == 0)
        return NO_REASON;
    long budget = limit_of(launch, CPU_SECONDS);
    if (budget && (signal == SIGXCPU || (signal == SIGKILL && cpu_was_spent(budget))))
        return limit_ended_it("cpu-limit", "CPU", CPU_SECONDS, launch);
    if (signal == SIGXFSZ)
        return limit_ended_it("file-size-limit", "file size", FILE_SIZE_MB, launch);
    if (signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT ||
        signal == SIGPIPE) /* it was asked to go */
        return NO_REASON;
    if (ending.complained_of != LIMIT_COUNT)
        return limit_may_have("its last lines speak of a limit", ending.complained_of, launch);
    if (cgroup_ran_out_of_processes(launch->handles.all_cgroups))
        return limit_may_have("it had run out of processes", PROCESSES, launch);
    if (full_folder())
        return limit_may_have(format("%.200s was full", full_folder()), TMP_MB, launch);
    return NO_REASON;
}

static struct reason reason_for(const struct launch *launch, struct ending ending) {
    switch (ending.cause) {
    case ENDED_BY_ITSELF:
        break;
    case NOT_LOADED:
        return (struct reason){"cannot-run",
            .text = format("%s; see DIAGNOSTICS in mcp-launcher(1)", ending.loaders_words)};
    case OUT_OF_MEMORY:
        return limit_ended_it("memory-limit", "memory", MEMORY_MB, launch);
    case OUT_OF_STATE:
        return limit_ended_it("state-limit", "home's size", STATE_MB, launch);
    case CLOSED_ITS_HOME:
        return (struct reason){"state-limit",
            .text = "a folder in its home cannot be read, which counts as over state-mb, so the "
                    "plugin was killed; "
                    "launch it again, which opens the plugin's own folders"};
    case TIMED_OUT:
        return limit_ended_it("time-limit", "time", TIMEOUT_SECONDS, launch);
    case FIREWALL_LOST:
        return (struct reason){"firewall-lost",
            .text = "the firewall rules vanished, so the plugin was killed; run 'sudo mcp-admin "
                    "setup'"};
    case CANNOT_WATCH:
        return (struct reason){"system-error",
            .text = "the supervisor could not go on watching, so the plugin was killed; launch it "
                    "again"};
    case CALLER_DIED:
        return (struct reason){"caller-gone", "the caller died", .caller_knows = true};
    case GRACE_RAN_OUT:
        return (struct reason){
            "grace-over", "the plugin outlasted its grace", .caller_knows = true};
    }
    return why_it_died(launch, ending);
}

void report_exit(const struct launch *launch, struct ending ending) {
    int log = launch->audit_log;
    const char *subject = audit_subject(&launch->request);
    struct reason reason = reason_for(launch, ending);
    if (ending.cause == FIREWALL_LOST)
        audit(log, subject, "firewall_lost", reason.code, reason.text);
    subject = format("%s,\"status\":%d", subject, ending.status);
    audit(log, subject, "exit", reason.code, reason.text);
    if (reason.code && !reason.caller_knows)
        say(format("%s [%s]", reason.text, reason.code));
}
