/* What the programs outside the jail share. None of them ever has privilege. */
#pragma once
#include "launcher.h"
#include "loader.h"

#define JAIL_RUNTIME "/runtime"
#define LACKS_ACCESS "mcp-%s lacks access to %.400s: %m; see setfacl in mcp-manifest(5)"

/* ---- limits.c ---- */

enum limit {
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

extern const struct limit_rule {
    const char *key;
    long least, most;
    long preset;             /* 0 means no limit */
    const char *held_by;     /* what enforces it */
    const char *cgroup_file; /* what does so instead, in a cgroup */
} LIMITS[LIMIT_COUNT];

/* Refuses a value that is no number, or is out of range. */
void read_limits(long limits[LIMIT_COUNT], const struct manifest *manifest);

/* The logger exits with this plus a limit, if the plugin's last lines speak of that limit. */
enum { COMPLAINT = 64 };

/* ---- brief.c ---- */

/* What the launcher's child tells the supervisor once it has planned the jail, and all that the
 * manifest says. */
struct brief {
    struct manifest manifest;
    struct list profiles;       /* empty if any will do */
    const char *profiles_place; /* FILE:LINE */
    struct list callers;        /* uids in decimal; empty if every member may launch it */
    const char *command;        /* NULL for a native plugin */
    struct list arguments;
    struct mounts scratch;
    struct mounts binds; /* the bind, ro-bind and socket lines */
    struct mounts shares;
    struct mounts workspaces; /* the binds, then the shares */
    struct mounts protected;  /* only their paths in the jail */
    struct list variables;    /* the `env` lines: NAME or NAME=value */
    long limits[LIMIT_COUNT];
    const char *files;  /* the plugin's library or folder, or "" */
    struct list places; /* the paths in the jail where the launcher mounts something */
    struct list passed; /* those of the caller's variables that the manifest lists */
};

/* False if the sender ended first. Of the settings, it reads only the permissions. */
bool receive_brief(struct brief *brief, FILE *in, const char *plugin);

/* For a helper that the launcher's child has executed. It fills in the plan's request and manifest.
 */
void hear_from_supervisor(struct plan *plan, struct brief *brief);

/* ---- settings.c ---- */

/* An `env` line, as NAME or NAME=value. */
const char *read_variable(const struct setting *at);

/* These check and take the values that the launcher leaves to us, once the manifest is filled in:
 * first its profiles and callers, then the rest. */
void read_permissions(struct brief *brief);
void read_own_settings(struct brief *brief);

/* ---- additions.c ---- */

/* Adds the mounts that the manifest asks for. */
void plan_additions(struct plan *plan, const struct brief *brief);

/* ---- folders.c ---- */

bool is_workspace(const struct mount *mount);

/* Adds the workspaces and the folders that are protected in them. Refuses a share that is not
 * mounted, and a folder that cannot be protected. */
void plan_folders(struct plan *plan, const struct brief *brief);

/* ---- home.c ---- */

const char *home_on_host(const struct request *request);
void plan_home(struct plan *plan);
void make_home(const char *home);

/* ---- paths.c ---- */

/* Gives each path one spelling, so that paths can be compared as text. Refuses any other. */
const char *plain_path(const struct setting *at, char *path);
bool within(const char *path, const char *folder);
bool overlap(const char *one, const char *other);
bool is_mount(int folder, const char *name);

/* It follows no link, and refuses if it fails. */
int open_workspace(const struct mount *workspace, const char *profile);

/* ---- environment.c ---- */

/* The NAME of NAME=value. */
const char *name_of(const char *variable);

/* The plugin's variables as NAME=value. Of two with one name, the later stands. */
struct list plugin_variables(const struct request *request, const struct brief *brief);

/* The bytes that the jail's made-up cgroup files give, or 0 if Node is told by its options. */
long memory_shown_to_node(const struct brief *brief);

/* NULL unless the variable has that name. */
const char *value_of(const char *variable, const char *name);

/* The names that the manifest lists, but that no caller may pass. */
struct list blocked_variables(const struct manifest *manifest);

/* ---- warnings.c ---- */

/* What is allowed, but is probably not what the manifest's author meant. No value is repeated. */
struct list find_warnings(const struct brief *brief);

/* ---- confine.c ---- */

/* A resolver may also make sockets, and read the system's files. */
enum needs { NOTHING_MORE, THREADS, THREADS_AND_RESOLVER };

/* Allows this process only the named system calls, a list that ends with NULL, and those that it
 * needs besides. The rest fail with ENOSYS. */
bool confine(const char *const calls[], enum needs needs);

/* ---- support.c ---- */

long long now_ms(void);

/* A small file of the kernel's, until the next call. NULL if it cannot be read. */
char *read_text(int folder, const char *path);

/* FNV-1a. It is no defence against anyone who chooses the text. */
uint64_t hash(uint64_t start, const char *text);

/* Over a Unix socket. If -1 is sent, or anything fails, -1 is received. */
bool send_descriptor(int socket, int fd);
int receive_descriptor(int socket);
