/* The whole policy, as constant tables. Paths in capitals come from the Makefile. */
#pragma once
#include <fcntl.h>
#include <linux/netlink.h>
#include <netinet/in.h>
#include <sched.h>
#include <stdbool.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#define COUNT(table) (sizeof(table) / sizeof((table)[0]))
#define JAIL_HOME "/mcp/home"
#define JAIL_RUNTIME "/runtime"
#define JAIL_PATH "PATH=" JAIL_RUNTIME "/bin:/usr/local/bin:/usr/bin:/bin"

/* ---- Profiles. The firewall rules and the accounts are made from these same numbers. ---- */

#ifndef UID_EXTERNAL /* the Makefile passes all three, or a packager's own */
#define UID_DISCONNECTED 65520
#define UID_LOCAL 65521
#define UID_EXTERNAL 65522
#endif

/* To setresuid, -1 means "stay root". */
_Static_assert((int)UID_DISCONNECTED > 0 && (int)UID_LOCAL > 0 && (int)UID_EXTERNAL > 0 &&
        UID_DISCONNECTED != UID_LOCAL && UID_LOCAL != UID_EXTERNAL &&
        UID_EXTERNAL != UID_DISCONNECTED,
    "each profile needs a positive uid of its own");

static const struct profile {
    const char *name;
    uid_t uid;          /* and gid */
    bool networked;     /* shares the host's network, so the firewall must be in force */
    bool shut_off_host; /* must not reach the host's services, by Unix socket either */
} PROFILES[] = {
    {"disconnected", UID_DISCONNECTED, false, false},
    {"local", UID_LOCAL, true, false},
    {"external", UID_EXTERNAL, true, true},
};

/* The rules drop UDP to this loopback port under every profile; that is how we see them. */
enum { FIREWALL_PROBE_PORT = 9 };

/* ---- Files, as bwrap options. The jail starts empty, and its root ends up read-only. ---- */

struct mount {
    const char *option, *source, *path;
};

static const struct mount MOUNTS[] = {
    {"--tmpfs", NULL, JAIL_HOME}, /* first, for `state` to replace */
    {"--ro-bind", "/usr", "/usr"}, {"--proc", NULL, "/proc"}, {"--tmpfs", NULL, "/tmp"},
    {"--tmpfs", NULL, "/dev/shm"}, {"--dev-bind", "/dev/null", "/dev/null"},
    {"--dev-bind", "/dev/zero", "/dev/zero"}, {"--dev-bind", "/dev/urandom", "/dev/urandom"},
    {"--symlink", "urandom", "/dev/random"}, {"--symlink", "/proc/self/fd", "/dev/fd"},
    {"--symlink", "fd/0", "/dev/stdin"}, {"--symlink", "fd/1", "/dev/stdout"},
    {"--symlink", "fd/2", "/dev/stderr"},
    {"--symlink", "../run", "/var/run"}, /* where libpq looks for a socket */
};

/* Where the host has them: a link as the same link, anything else read-only. */
static const char *const HOST_FILES[] = {"/bin", "/sbin", "/lib", "/lib64", "/etc/localtime",
    "/etc/os-release", "/etc/ld.so.cache", "/etc/alternatives", NULL};

/* With a network, read-only. Never all of /etc/ssl or /etc/pki: they hold keys. */
static const char *const NETWORK_FILES[] = {"/etc/resolv.conf", "/etc/services", "/etc/ssl/certs",
    "/etc/ssl/cert.pem", "/etc/pki/tls/certs", "/etc/pki/ca-trust/extracted",
    "/etc/pki/tls/cert.pem", "/etc/ca-certificates/extracted", NULL};

/* A workspace may neither hold nor lie in these: they lead to other sandboxes and plugins. */
static const char *const PRIVATE_PATHS[] = {STATE_DIR, PLUGIN_DIR, "/proc", "/sys", "/dev", NULL};

/* Like a plugin, these must be root's alone. */
static const char *const PROGRAMS[] = {BWRAP, LOADER, LOGGER, LAST_WORDS, DRY_RUN, RELAY, NULL};

/* The host name follows. No --die-with-parent, which races with start-up: the loader, as pid 1,
 * ties the sandbox's life to the control socket. No --disable-userns: the system-call filter does
 * that. */
static const char *const BWRAP_OPTIONS[] = {"bwrap", "--unshare-user", "--unshare-pid",
    "--unshare-ipc", "--unshare-uts", "--unshare-cgroup", "--as-pid-1", "--hostname", NULL};

/* ---- Commands and their environment. Each list ends with NULL. ---- */

static const char *const COMMANDS[] = {"node", "npx", "python", "python3", "uvx", NULL};

static const char *const VARIABLES[] = {
    (JAIL_PATH), ("HOME=" JAIL_HOME), "LANG=C.UTF-8", "PWD=/app", NULL};

/* The home may persist, so no runtime may take code or settings from it. */
#define NODE_OPTIONS "NODE_OPTIONS=--no-global-search-paths --use-openssl-ca"
static const char *const RUNTIME_VARIABLES[] = {NODE_OPTIONS, "npm_config_userconfig=/dev/null",
    "npm_config_cache=/tmp/.npm", "npm_config_update_notifier=false", "NO_UPDATE_NOTIFIER=1",
    "PYTHONUNBUFFERED=1", "PYTHONNOUSERSITE=1", "PYTHONDONTWRITEBYTECODE=1",
    "PYTHONTZPATH=/usr/share/zoneinfo", "PIP_DISABLE_PIP_VERSION_CHECK=1", "UV_NO_CONFIG=1",
    "UV_CACHE_DIR=/tmp/.uv", "UV_TOOL_DIR=/tmp/.uv-tools", "UV_PYTHON_INSTALL_DIR=/tmp/.uv-python",
    "OPENBLAS_NUM_THREADS=2", ("XDG_CACHE_HOME=" JAIL_HOME "/.cache"), NULL};
static const char *const NETWORK_VARIABLES[] = {
    ("SSL_CERT_FILE=" CA_BUNDLE), ("REQUESTS_CA_BUNDLE=" CA_BUNDLE), NULL};

/* Never passed on from a caller. These are patterns, and letter case is ignored. */
static const char *const BLOCKED_VARIABLES[] = {"LD_*", "NODE_OPTIONS", "NODE_PATH",
    "*_NODE_OPTIONS", "PYTHON*", "PERL5*", "BASH_ENV", "ENV", "SHELL", "PATH", "HOME", "PWD",
    "TMPDIR", "GCONV_PATH", "GLIBC_TUNABLES", "OPENSSL_CONF", NULL};

/* ---- Limits ---- */

enum {
    MEMORY_MB,
    PROCESSES,
    OPEN_FILES,
    FILE_SIZE_MB,
    TMP_MB,
    CPU_SECONDS,
    TIMEOUT_SECONDS,
    NICE,
    CPU_PERCENT,
    IO_READ_MBPS,
    IO_WRITE_MBPS,
    LOG_LINES,
    LOG_LINE_BYTES,
    LIMIT_COUNT
};
enum { GRACE_MS = 2000, TICK_MS = 500, RELAY_CONNECTIONS = 256, MB = 1024 * 1024, LOTS = 1 << 24 };

/* In the order of the enum. A preset of 0 means no limit. One with a unit is an rlimit. */
static const struct limit {
    const char *key;
    long preset, least, most, unit;
    int resource;
} LIMITS[LIMIT_COUNT] = {{"memory-mb", 512, 8, LOTS, MB, RLIMIT_DATA},
    {"processes", 256, 1, 1 << 20, 1, RLIMIT_NPROC},
    {"open-files", 1024, 8, LOTS, 1, RLIMIT_NOFILE},
    {"file-size-mb", 50, 1, LOTS, MB, RLIMIT_FSIZE}, {"tmp-mb", 100, 1, LOTS, 0, 0},
    {"cpu-seconds", 0, 1, LOTS, 1, RLIMIT_CPU}, {"timeout-seconds", 0, 1, LOTS, 0, 0},
    {"nice", 0, 0, 19, 0, 0}, {"cpu-percent", 0, 1, 100000, 0, 0},
    {"io-read-mbps", 0, 1, LOTS, 0, 0}, {"io-write-mbps", 0, 1, LOTS, 0, 0},
    {"log-lines-per-second", 20, 1, 100000, 0, 0}, {"log-line-bytes", 1024, 16, 65536, 0, 0}};

/* ---- System calls. What is not here fails with ENOSYS, so that libc falls back: clone3 and
 * openat2 hide their flags from a filter. Names that an architecture lacks are skipped. ---- */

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
