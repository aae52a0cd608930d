/* The policy, as constant tables. Paths in capitals come from the Makefile. */
#pragma once
#include <stdbool.h>
#include <unistd.h>

#define MANIFEST_PATH PLUGIN_DIR "/%s.conf" /* with the plugin's name */
#define JAIL_HOME "/mcp/home"
#define JAIL_HOSTS "127.0.0.1 localhost mcp-%s\n::1 localhost\n" /* with the instance's name */

/* ---- Profiles. The firewall rules and the accounts are made from these same numbers. ---- */

#ifndef UID_EXTERNAL /* the Makefile passes all three, or a packager's own */
#define UID_DISCONNECTED 65520
#define UID_LOCAL 65521
#define UID_EXTERNAL 65522
#endif

/* To setresuid, -1 means "stay root". */
_Static_assert((int)UID_DISCONNECTED > 0 && (int)UID_LOCAL > 0 && (int)UID_EXTERNAL > 0,
    "each profile needs a positive uid of its own");
_Static_assert(
    UID_DISCONNECTED != UID_LOCAL && UID_LOCAL != UID_EXTERNAL && UID_EXTERNAL != UID_DISCONNECTED,
    "each profile needs a positive uid of its own");

static const struct profile {
    char name[16];
    uid_t uid;      /* and gid */
    bool networked; /* reaches the host's network, so the firewall must be in force */
    bool knows_lan; /* gets the whole of the host's /etc/hosts */
} PROFILES[] = {
    {"disconnected", .uid = UID_DISCONNECTED},
    {"local", .uid = UID_LOCAL, .networked = true, .knows_lan = true},
    {"external", .uid = UID_EXTERNAL, .networked = true},
};

/* ---- Files. The jail starts empty, and its root ends up read-only. ---- */

enum mount_kind {
    MOUNT_READ_ONLY, /* a file or folder of the host's */
    MOUNT_DEVICE,    /* a device of the host's */
    MOUNT_TMPFS,     /* empty, writable and capped */
    MOUNT_PROC,      /* the jail's own processes */
    MOUNT_EMPTY_APP, /* a read-only /app, for a plugin that has no folder */
    MOUNT_LINK,      /* the source is its target */
    MOUNT_COPY,      /* a copy of a file of the host's */
    MOUNT_TEXT,      /* the source is its content */
    /* Only the outfitter adds the rest. */
    MOUNT_STATE,        /* the home that is kept between launches */
    MOUNT_WORKSPACE,    /* `bind` or `share` */
    MOUNT_RO_WORKSPACE, /* `ro-bind`, `ro-share` or `protect` */
    MOUNT_SOCKET,       /* `socket` */
};

static const struct mount {
    enum mount_kind kind;
    const char *path;   /* in the jail */
    const char *source; /* on the host */
    const char *place;  /* FILE:LINE, if a manifest asked for it */
} SYSTEM_MOUNTS[] = {
    {MOUNT_READ_ONLY, .path = "/usr", .source = "/usr"},
    {MOUNT_PROC, .path = "/proc"},
    {MOUNT_TMPFS, .path = "/tmp"},
    {MOUNT_TMPFS, .path = "/dev/shm"},
    {MOUNT_DEVICE, .path = "/dev/null", .source = "/dev/null"},
    {MOUNT_DEVICE, .path = "/dev/zero", .source = "/dev/zero"},
    {MOUNT_DEVICE, .path = "/dev/urandom", .source = "/dev/urandom"},
    {MOUNT_LINK, .path = "/dev/random", .source = "urandom"},
    {MOUNT_LINK, .path = "/dev/fd", .source = "/proc/self/fd"},
    {MOUNT_LINK, .path = "/dev/stdin", .source = "fd/0"},
    {MOUNT_LINK, .path = "/dev/stdout", .source = "fd/1"},
    {MOUNT_LINK, .path = "/dev/stderr", .source = "fd/2"},
    /* libpq looks for a socket there. */
    {MOUNT_LINK, .path = "/var/run", .source = "../run"},
};

/* Where the host has them: a link into /usr as a link, anything else read-only. */
static const char *const HOST_FILES[] = {"/bin", "/sbin", "/lib", "/lib64", "/etc/localtime",
    "/etc/os-release", "/etc/ld.so.cache", "/etc/alternatives", NULL};

/* With a network, read-only. Never all of /etc/ssl or /etc/pki: they hold keys. */
static const char *const NETWORK_FILES[] = {"/etc/resolv.conf", "/etc/services", "/etc/ssl/certs",
    "/etc/ssl/cert.pem", "/etc/pki/tls/certs", "/etc/pki/ca-trust/extracted", "/etc/pki/java",
    "/etc/pki/tls/cert.pem", "/etc/ca-certificates/extracted", "/var/lib/ca-certificates", NULL};

/* No --die-with-parent, which races with start-up: the loader, as pid 1, ties the sandbox's life to
 * the supervisor's. No --disable-userns: the system-call filter does that. */
static const char *const BWRAP_OPTIONS[] = {"--unshare-user", "--unshare-pid", "--unshare-ipc",
    "--unshare-uts", "--unshare-cgroup", "--as-pid-1", NULL};

/* ---- Variables ---- */

/* A caller's variable is passed on only if the manifest names it, and these not even then. They are
 * a shell's patterns, and letter case is ignored. */
static const char *const BLOCKED_VARIABLES[] = {"LD_*", "NODE_OPTIONS", "NODE_PATH",
    "*_NODE_OPTIONS", "PYTHON*", "PERL5*", "BASH_ENV", "ENV", "SHELL", "PATH", "HOME", "PWD",
    "TMPDIR", "GCONV_PATH", "GLIBC_TUNABLES", "OPENSSL_CONF", NULL};

/* ---- Limits. Only tmp-mb shapes the jail. The rest are in helpers/limits.c. ---- */

enum { MB = 1024 * 1024, PRESET_TMP_MB = 100, LOTS = 1 << 24 };

static const char *const LIMIT_KEYS[] = {"memory-mb", "processes", "open-files", "file-size-mb",
    "cpu-seconds", "timeout-seconds", "nice", "cpu-percent", "io-read-mbps", "io-write-mbps",
    "log-lines-per-second", "log-line-bytes", NULL};
