/* Runs at build time: mkfilter ARCH unix|no_unix writes the tables of syscalls.h as BPF.
 * Compiling them at each launch would cost as much as a third of the start-up. */
#include "syscalls.h"
#include <err.h>
#include <errno.h>
#include <linux/fs.h>
#include <linux/sockios.h>
#include <seccomp.h>
#include <string.h>
#include <unistd.h>

#define COUNT(table) (sizeof(table) / sizeof((table)[0]))

/* What is refused with another error than ENOSYS, because programs fall back only on that one. */
static const struct {
    struct rule rule;
    int error;
} REFUSALS[] = {
    {{"ioctl", {0, ALL}, {0, FICLONE}}, EOPNOTSUPP},
    {{"ioctl", {0, ALL}, {0, FICLONERANGE}}, EOPNOTSUPP},
    {{"ioctl", {0, ALL}, {0, FS_IOC_GETFLAGS}}, ENOTTY},
    {{"ioctl", {0, ALL}, {0, SIOCETHTOOL}}, EOPNOTSUPP},
    {{"ioctl", {0, ALL}, {0, TIOCGPGRP}}, ENOTTY},
};

static int number_of(const char *name) {
    int number = seccomp_syscall_resolve_name(name);
    if (number == __NR_SCMP_ERROR)
        errx(1, "libseccomp does not know %s; use 2.5.3 or later", name);
    return number;
}

static void add(scmp_filter_ctx filter, uint32_t arch, const struct rule *rule, uint32_t action) {
    struct scmp_arg_cmp tests[COUNT(rule->mask)];
    unsigned count = 0;
    int number = number_of(rule->name);
    if (seccomp_syscall_resolve_name_arch(arch, rule->name) < 0)
        return;
    for (unsigned i = 0; i < COUNT(rule->mask); i++)
        if (rule->mask[i])
            tests[count++] = SCMP_CMP(i, SCMP_CMP_MASKED_EQ, rule->mask[i], rule->value[i]);
    if (seccomp_rule_add_array(filter, action, number, count, tests) != 0)
        errx(1, "cannot add a rule for %s", rule->name);
}

static void allow(scmp_filter_ctx filter, uint32_t arch, const struct rule *rule) {
    add(filter, arch, rule, SCMP_ACT_ALLOW);
}

static void allow_each(scmp_filter_ctx filter, uint32_t arch, const struct choice *choice) {
    struct rule rule = choice->rule;
    rule.mask[choice->argument] = ALL;
    for (const int *value = choice->values; *value != -1; value++) {
        rule.value[choice->argument] = *value;
        allow(filter, arch, &rule);
    }
}

/* Programs copy by hand after EINVAL, which the kernel gives for a file that it cannot splice. */
static void allow_with_offset(scmp_filter_ctx filter, const struct choice *call) {
    int number = number_of(call->rule.name);
    struct scmp_arg_cmp is_given = SCMP_CMP(call->argument, SCMP_CMP_NE, 0, 0);
    struct scmp_arg_cmp is_missing = SCMP_CMP(call->argument, SCMP_CMP_EQ, 0, 0);
    if (seccomp_rule_add(filter, SCMP_ACT_ALLOW, number, 1, is_given) != 0 ||
        seccomp_rule_add(filter, SCMP_ACT_ERRNO(EINVAL), number, 1, is_missing) != 0)
        errx(1, "cannot add a rule for %s", call->rule.name);
}

int main(int argc, char *argv[]) {
    uint32_t arch = argc == 3 ? seccomp_arch_resolve_name(argv[1]) : 0;
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(ENOSYS));
    /* Optimisation level 2 is a binary tree, which the kernel loads five times faster. */
    if (!arch || !filter || seccomp_arch_remove(filter, SCMP_ARCH_NATIVE) ||
        seccomp_arch_add(filter, arch) || seccomp_attr_set(filter, SCMP_FLTATR_CTL_OPTIMIZE, 2) ||
        seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS))
        errx(1, "libseccomp cannot make a filter for this architecture");

    char names[sizeof SYSCALLS];
    memcpy(names, SYSCALLS, sizeof names);
    for (char *name = strtok(names, " "); name; name = strtok(NULL, " "))
        allow(filter, arch, &(struct rule){.name = name});
    for (size_t i = 0; i < COUNT(RULES); i++)
        allow(filter, arch, &RULES[i]);
    for (size_t i = 0; i < COUNT(CHOICES); i++)
        allow_each(filter, arch, &CHOICES[i]);
    for (size_t i = 0; i < COUNT(OFFSETS); i++)
        allow_with_offset(filter, &OFFSETS[i]);
    for (size_t i = 0; i < COUNT(REFUSALS); i++)
        add(filter, arch, &REFUSALS[i].rule, SCMP_ACT_ERRNO(REFUSALS[i].error));
    for (size_t i = 0; strcmp(argv[2], "unix") == 0 && i < COUNT(UNIX_RULES); i++)
        allow(filter, arch, &UNIX_RULES[i]);
    return seccomp_export_bpf(filter, STDOUT_FILENO) != 0;
}
