/* The system calls that a plugin may make. scripts/mkfilter.c turns these tables into BPF.
 *
 * What is not here fails with ENOSYS, so that libc falls back: clone3 and openat2 hide their flags
 * from a filter. Names that an architecture lacks are skipped. */
#pragma once
#include <asm/termbits.h>
#include <fcntl.h>
#include <linux/netlink.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <netinet/udp.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>

static const char SYSCALLS[] =
    /* descriptors */
    "read readv pread64 preadv preadv2 write writev pwrite64 pwritev pwritev2 close close_range "
    "dup dup2 dup3 flock lseek pipe pipe2 tee copy_file_range memfd_create "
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
    /* processes; those that set an id can only set the one that is mapped, and no capability can be
       gained */
    "fork vfork execve execveat exit exit_group wait4 waitid getpid getppid gettid getpgid getpgrp "
    "getsid setpgid setsid getuid geteuid getgid getegid getresuid getresgid getgroups setuid "
    "setgid setreuid setregid setresuid setresgid capget capset set_tid_address set_robust_list "
    "rseq getrlimit setrlimit getrusage getpriority sched_yield sched_getaffinity "
    "sched_setaffinity sched_getparam sched_getscheduler sched_get_priority_min "
    "sched_get_priority_max getcpu getrandom uname sysinfo seccomp arch_prctl riscv_flush_icache "
    /* signals */
    "kill tkill tgkill pidfd_open pidfd_send_signal rt_sigaction rt_sigprocmask rt_sigreturn "
    "rt_sigpending rt_sigsuspend rt_sigtimedwait rt_sigqueueinfo sigaltstack signalfd4 "
    /* sockets, once made */
    "bind listen accept accept4 connect shutdown getsockname getpeername getsockopt "
    "sendto sendmsg sendmmsg recvfrom recvmsg recvmmsg";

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
    /* With O_ASYNC a terminal would signal processes outside the jail. */
    {"fcntl", {0, ALL, O_ASYNC}, {0, F_SETFL, 0}},
    /* The first 32, such as its name and its timer slack, concern the process alone. */
    {"prctl", {ALL << 5}, {0}},
    /* Route netlink has no option that changes the host without a capability. */
    {"setsockopt", {0, ALL}, {0, SOL_NETLINK}},
    /* TCP and UDP only: MPTCP's subflows, for one, have no owner for the firewall to match. */
    {"socket", {INET, TYPE, ALL}, {AF_INET, SOCK_STREAM, 0}},
    {"socket", {INET, TYPE, ALL}, {AF_INET, SOCK_STREAM, IPPROTO_TCP}},
    {"socket", {INET, TYPE, ALL}, {AF_INET, SOCK_DGRAM, 0}},
    {"socket", {INET, TYPE, ALL}, {AF_INET, SOCK_DGRAM, IPPROTO_UDP}},
    {"socket", {ALL, 0, ALL}, {AF_NETLINK, 0, NETLINK_ROUTE}},
    /* Unlike a pair of datagram sockets, these can never be aimed anywhere else. */
    {"socketpair", {ALL, TYPE}, {AF_UNIX, SOCK_STREAM}},
    {"socketpair", {ALL, TYPE}, {AF_UNIX, SOCK_SEQPACKET}},
};

#define ONE_OF(...) ((const int[]){__VA_ARGS__, -1})
#define SOCKET_OPTIONS(level, ...)                                                                 \
    { {"setsockopt", {0, ALL}, {0, level}}, 2, ONE_OF(__VA_ARGS__) }

/* A call is also allowed if it meets one of these rules, and its argument is one of the values. */
static const struct choice {
    struct rule rule;
    int argument; /* from 0 */
    const int *values;
} CHOICES[] = {
    /* Not F_SETOWN, F_SETSIG, F_SETLEASE or F_NOTIFY, which signal or hold up other processes. */
    {{.name = "fcntl"}, 1,
        ONE_OF(F_DUPFD, F_DUPFD_CLOEXEC, F_GETFD, F_SETFD, F_GETFL, F_GETLK, F_SETLK, F_SETLKW,
            F_OFD_GETLK, F_OFD_SETLK, F_OFD_SETLKW, F_GETPIPE_SZ, F_SETPIPE_SZ, F_ADD_SEALS,
            F_GET_SEALS)},
    /* A terminal or a network interface can be asked about, but not changed or typed into. */
    {{.name = "ioctl"}, 1,
        ONE_OF(TCGETS, TCGETS2, TIOCOUTQ, TIOCGWINSZ, FIONREAD, FIONBIO, FIOCLEX, FIONCLEX,
            SIOCATMARK, SIOCGIFNAME, SIOCGIFCONF, SIOCGIFFLAGS, SIOCGIFADDR, SIOCGIFDSTADDR,
            SIOCGIFBRDADDR, SIOCGIFNETMASK, SIOCGIFMTU, SIOCGIFHWADDR, SIOCGIFINDEX)},
    /* Not those that merge memory with other processes' or forge what /proc shows. The last are
       PR_SET_VMA and PR_GET_AUXV, which older headers lack. */
    {{.name = "prctl"}, 0,
        ONE_OF(PR_SET_CHILD_SUBREAPER, PR_GET_CHILD_SUBREAPER, PR_SET_NO_NEW_PRIVS,
            PR_GET_NO_NEW_PRIVS, PR_SET_THP_DISABLE, PR_GET_THP_DISABLE, PR_CAP_AMBIENT,
            PR_SVE_GET_VL, PR_SVE_SET_VL, PR_SET_SPECULATION_CTRL, PR_SET_PTRACER, 0x53564d41,
            0x41555856)},
    /* Nothing that forges a source, chooses a route or a device, or joins a group: the kernel would
       then send packets of its own, which have no owner for the firewall to match. */
    SOCKET_OPTIONS(SOL_SOCKET, SO_REUSEADDR, SO_REUSEPORT, SO_BROADCAST, SO_SNDBUF, SO_RCVBUF,
        SO_KEEPALIVE, SO_OOBINLINE, SO_LINGER, SO_PRIORITY, SO_PASSCRED, SO_RCVLOWAT, SO_RCVTIMEO,
        SO_SNDTIMEO, SO_TIMESTAMP, SO_TIMESTAMPNS),
    SOCKET_OPTIONS(IPPROTO_IP, IP_TOS, IP_TTL, IP_PKTINFO, IP_MTU_DISCOVER, IP_RECVERR, IP_RECVTTL,
        IP_RECVTOS, IP_BIND_ADDRESS_NO_PORT, IP_MULTICAST_TTL, IP_MULTICAST_LOOP, IP_MULTICAST_ALL),
    SOCKET_OPTIONS(IPPROTO_IPV6, IPV6_V6ONLY, IPV6_TCLASS, IPV6_UNICAST_HOPS, IPV6_RECVPKTINFO,
        IPV6_MTU_DISCOVER, IPV6_DONTFRAG, IPV6_RECVERR, IPV6_RECVHOPLIMIT, IPV6_RECVTCLASS,
        IPV6_MULTICAST_HOPS, IPV6_MULTICAST_LOOP, IPV6_MULTICAST_ALL),
    SOCKET_OPTIONS(IPPROTO_TCP, TCP_NODELAY, TCP_MAXSEG, TCP_CORK, TCP_KEEPIDLE, TCP_KEEPINTVL,
        TCP_KEEPCNT, TCP_SYNCNT, TCP_DEFER_ACCEPT, TCP_QUICKACK, TCP_USER_TIMEOUT,
        TCP_NOTSENT_LOWAT, TCP_INQ, TCP_CONGESTION, TCP_FASTOPEN, TCP_FASTOPEN_CONNECT),
    SOCKET_OPTIONS(IPPROTO_UDP, UDP_CORK, UDP_SEGMENT, UDP_GRO),
};

/* These two are allowed only if that argument gives an offset, which only a file has. While
 * they wait for a socket they hold a pipe's lock, and so would hang whoever shares our stdio. */
static const struct choice OFFSETS[] = {
    {{.name = "sendfile"}, .argument = 2}, {{.name = "splice"}, .argument = 1}};

/* These could be aimed at the host's abstract sockets: see helpers/jail/landlock.c. */
static const struct rule UNIX_RULES[] = {
    {"socket", {ALL}, {AF_UNIX}}, {"socketpair", {ALL}, {AF_UNIX}}};
