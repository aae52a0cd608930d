/* The helpers run outside the jail with a profile's uid, so each gives up what it does not need. */
#include "helpers.h"
#include <err.h>
#include <seccomp.h>

void confine(const char *const calls[], bool may_read) {
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(ENOSYS));
    int failed = !filter || prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
    for (; !failed && *calls; calls++)
        failed = seccomp_rule_add(filter, SCMP_ACT_ALLOW, seccomp_syscall_resolve_name(*calls), 0);
    if (!failed && may_read)
        failed = seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(openat), 1,
            SCMP_A2(SCMP_CMP_MASKED_EQ, O_ACCMODE | O_CREAT | O_TRUNC, O_RDONLY));
    if (failed || seccomp_load(filter))
        errx(1, "cannot load the system-call filter");
    seccomp_release(filter);
}
