#include "lib/confine.h"
#include "syscalls.h"
#include <linux/landlock.h>
#include <seccomp.h>
#include <sys/prctl.h>

/* The profile's uid can read every home of that profile. On a kernel with Landlock, we cannot. */
static bool read_only_system_files(void) {
    /* The last may be a link to anywhere. */
    static const char *const paths[] = {
        "/etc", "/usr", "/lib", "/lib64", "/run", "/etc/resolv.conf"};
    struct landlock_ruleset_attr rights = {
        .handled_access_fs = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR};
    int ruleset = (int)syscall(SYS_landlock_create_ruleset, &rights, sizeof rights, 0);
    if (ruleset < 0)
        return errno == ENOSYS || errno == EOPNOTSUPP || errno == E2BIG;
    for (size_t i = 0; i < COUNT(paths); i++) {
        struct landlock_path_beneath_attr rule = {
            LANDLOCK_ACCESS_FS_READ_FILE, open(paths[i], O_PATH)};
        syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
        close(rule.parent_fd);
    }
    return syscall(SYS_landlock_restrict_self, ruleset, 0) == 0 && close(ruleset) == 0;
}

static int allow_if(
    scmp_filter_ctx filter, int call, unsigned argument, unsigned mask, unsigned value) {
    return seccomp_rule_add(
        filter, SCMP_ACT_ALLOW, call, 1, SCMP_CMP(argument, SCMP_CMP_MASKED_EQ, mask, value));
}

/* The sockets are those that a plugin gets, and Unix ones for nscd and systemd-resolved. */
static bool allow_resolving(scmp_filter_ctx filter) {
    for (const struct rule *rule = RULES; rule < RULES + COUNT(RULES); rule++)
        if (strcmp(rule->name, "socket") == 0 &&
            seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(socket), 3,
                SCMP_A0(SCMP_CMP_MASKED_EQ, rule->mask[0], rule->value[0]),
                SCMP_A1(SCMP_CMP_MASKED_EQ, rule->mask[1], rule->value[1]),
                SCMP_A2(SCMP_CMP_MASKED_EQ, rule->mask[2], rule->value[2])))
            return false;
    return read_only_system_files() && !allow_if(filter, SCMP_SYS(socket), 0, ALL, AF_UNIX) &&
        !allow_if(filter, SCMP_SYS(ioctl), 1, ALL, FIONREAD) &&
        !allow_if(filter, SCMP_SYS(openat), 2, O_ACCMODE | O_CREAT | O_TRUNC, O_RDONLY);
}

static bool allow_all(scmp_filter_ctx filter, const char *const calls[]) {
    for (; *calls; calls++)
        if (seccomp_rule_add(filter, SCMP_ACT_ALLOW, seccomp_syscall_resolve_name(*calls), 0))
            return false;
    return true;
}

/* The ioctl is for a connection's thread, to see that all has been sent. */
static bool allow_threads(scmp_filter_ctx filter) {
    static const char *const calls[] = {"brk", "mmap", "mprotect", "munmap", "madvise", "futex",
        "set_robust_list", "rseq", "rt_sigaction", "rt_sigprocmask", "clock_gettime",
        "restart_syscall", "exit", "exit_group", NULL};
    return allow_all(filter, calls) && !allow_if(filter, SCMP_SYS(ioctl), 1, ALL, TIOCOUTQ) &&
        !allow_if(filter, SCMP_SYS(clone), 0, NAMESPACES | CLONE_THREAD, CLONE_THREAD);
}

bool confine(const char *const calls[], enum needs needs) {
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(ENOSYS));
    bool worked = filter && prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) == 0 && allow_all(filter, calls);
    if (needs != NOTHING_MORE)
        worked = worked && allow_threads(filter);
    if (needs == THREADS_AND_RESOLVER)
        worked = worked && allow_resolving(filter);
    worked = worked && seccomp_load(filter) == 0;
    seccomp_release(filter);
    return worked;
}
