/* The system calls that a plugin may make. tools/mkfilter.c turns these tables into BPF.
 *
 * What is not here fails with ENOSYS, so that libc falls back: clone3 and openat2 hide their flags
 * from a filter. Names that an architecture lacks are skipped. */
#pragma once
#include <fcntl.h>
#include <linux/netlink.h>
#include <netinet/in.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>

static const char SYSCALLS[] =
    /* descriptors */
    "read readv pread64 preadv preadv2 write writev pwrite64 pwritev pwritev2 close close_range "
    "dup dup2 dup3 fcntl flock lseek pipe pipe2 sendfile splice tee copy_file_range memfd_create "
    "fsync fdatasync sync_file_range fadvise64 readahead fallocate ftruncate "
    /* files */
    "access faccessat faccessat2 stat lstat fstat newfstatat statx statfs fstatfs getdents "
    "getdents64 readlink readlinkat getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat "
    "rename renameat renameat2 link linkat symlink symlinkat truncate umask chown lchown fchown "
    "fchownat utime utimes utimensat getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr "
    "setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr "
    /* waiting and time */
    "poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait "
    "epoll_pwait2 eventfd eventfd2 inotify_init inotify_init1 inotify_add_watch inotify_rm_watch "
    "futex nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday time times alarm "
    "pause getitimer setitimer timer_create timer_settime timer_gettime timer_getoverrun "
    "timer_delete timerfd_create timerfd_settime timerfd_gettime restart_syscall "
    /* memory */
    "brk mmap munmap mremap mprotect madvise msync mincore mlock munlock membarrier "
    /* processes; those that set an id can only set the one that is mapped */
    "fork vfork execve execveat exit exit_group wait4 waitid getpid getppid gettid getpgid getpgrp "
    "getsid setpgid setsid getuid geteuid getgid getegid getresuid getresgid getgroups setuid "
    "setgid setreuid setregid setresuid setresgid capget prctl set_tid_address set_robust_list "
    "rseq getrlimit setrlimit getrusage getpriority sched_yield sched_getaffinity "
    "sched_setaffinity sched_getparam sched_getscheduler sched_get_priority_min "
    "sched_get_priority_max getcpu getrandom uname sysinfo seccomp "
    /* signals */
    "kill tkill tgkill pidfd_open pidfd_send_signal rt_sigaction rt_sigprocmask rt_sigreturn "
    "rt_sigpending rt_sigsuspend rt_sigtimedwait rt_sigqueueinfo sigaltstack signalfd4 "
    /* sockets, once made */
    "bind listen accept accept4 connect shutdown getsockname getpeername getsockopt setsockopt "
    "sendto sendmsg sendmmsg recvfrom recvmsg recvmmsg "
    /* what x86-64 and RISC-V add */
    "arch_prctl riscv_flush_icache";

/* Masks for the table below. The kernel reads these arguments as 32 bits, and so do we. */
#define ALL 0xffffffffU
#define INET (ALL & ~(AF_INET ^ AF_INET6)) /* the two differ in one bit */
#define TYPE 0xfU
#define SETID (S_ISUID | S_ISGID)
#define CREATES (O_CREAT | (O_TMPFILE & ~O_DIRECTORY))
#define NAMESPACES                                                                                 \
    (CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS |     \
        CLONE_NEWCGROUP)

/* A call is allowed if, for one of its rows, each argument & mask == value. */
static const struct rule {
    const char *name;
    unsigned mask[4], value[4];
} RULES[] = {
    {"clone", {NAMESPACES}, {0}},
    /* No setuid or setgid file, at creation either. */
    {"chmod", {0, SETID}, {0}},
    {"fchmod", {0, SETID}, {0}},
    {"fchmodat", {0, 0, SETID}, {0}},
    {"creat", {0, SETID}, {0}},
    {"mknodat", {0, 0, SETID}, {0}},
    {"open", {0, 0, SETID}, {0}},
    {"open", {0, CREATES}, {0}},
    {"openat", {0, 0, 0, SETID}, {0}},
    {"openat", {0, 0, CREATES}, {0}},
    /* On itself only: slowing pid 1 down would delay the end of the sandbox. */
    {"prlimit64", {ALL}, {0}},
    {"setpriority", {ALL, ALL}, {PRIO_PROCESS, 0}},
    /* A terminal can be asked about but not changed or typed into. 0x89.. are for sockets. */
    {"ioctl", {0, ALL}, {0, TCGETS}},
    {"ioctl", {0, ALL}, {0, TIOCGWINSZ}},
    {"ioctl", {0, ALL}, {0, FIONREAD}},
    {"ioctl", {0, ALL}, {0, FIONBIO}},
    {"ioctl", {0, ALL}, {0, FIOCLEX}},
    {"ioctl", {0, ALL}, {0, FIONCLEX}},
    {"ioctl", {0, ALL << 8}, {0, 0x8900}},
    /* TCP and UDP only: MPTCP's subflows, for one, have no owner for the firewall to match. */
    {"socket", {INET, TYPE, ALL}, {AF_INET, SOCK_STREAM, 0}},
    {"socket", {INET, TYPE, ALL}, {AF_INET, SOCK_STREAM, IPPROTO_TCP}},
    {"socket", {INET, TYPE, ALL}, {AF_INET, SOCK_DGRAM, 0}},
    {"socket", {INET, TYPE, ALL}, {AF_INET, SOCK_DGRAM, IPPROTO_UDP}},
    {"socket", {ALL, 0, ALL}, {AF_NETLINK, 0, NETLINK_ROUTE}},
    {"socketpair", {ALL, TYPE}, {AF_UNIX, SOCK_STREAM}},
};

/* These could be aimed at the host's abstract sockets: see confine() in loader.c. */
static const struct rule UNIX_RULES[] = {
    {"socket", {ALL}, {AF_UNIX}}, {"socketpair", {ALL}, {AF_UNIX}}};
