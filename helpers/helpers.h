/* What the programs outside the jail share. None of them ever has privilege. */
#pragma once
#include "launcher.h"
#include "loader.h"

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
    const char *command; /* NULL for a native plugin */
    struct list arguments;
    struct mounts scratch;
    struct list variables; /* the `env` lines: NAME or NAME=value */
    long limits[LIMIT_COUNT];
    const char *files;  /* the plugin's library or folder, or "" */
    struct list passed; /* those of the caller's variables that the manifest lists */
};

/* An `env` line, as NAME or NAME=value. */
const char *read_variable(const struct setting *at);

/* Checks and takes the values that the launcher leaves to us, once the manifest is filled in. */
void read_own_settings(struct brief *brief);

/* False if the sender ended first. */
bool receive_brief(struct brief *brief, FILE *in, const char *plugin);

/* For a helper that the launcher's child has executed. It fills in the plan's request and manifest.
 */
void hear_from_supervisor(struct plan *plan, struct brief *brief);

/* ---- additions.c ---- */

/* Adds the mounts for a command, scratch folders and hosts. */
void plan_additions(struct plan *plan, const struct brief *brief);

/* ---- environment.c ---- */

/* The NAME of NAME=value. */
const char *name_of(const char *variable);

/* The plugin's variables as NAME=value. Of two with one name, the later stands. */
struct list plugin_variables(const struct request *request, const struct brief *brief);

/* NULL unless the variable has that name. */
const char *value_of(const char *variable, const char *name);

/* The names that the manifest lists, but that no caller may pass. */
struct list blocked_variables(const struct manifest *manifest);

/* ---- warnings.c ---- */

/* What is allowed, but is probably not what the manifest's author meant. No value is repeated. */
struct list find_warnings(const struct brief *brief);

/* ---- confine.c ---- */

/* Allows this process only the named system calls, a list that ends with NULL; the rest fail with
 * ENOSYS. One that `resolves` names may also start threads, make sockets and read the system's
 * files. */
bool confine(const char *const calls[], bool resolves);

/* ---- support.c ---- */

long long now_ms(void);

/* A small file of the kernel's, until the next call. NULL if it cannot be read. */
char *read_text(int folder, const char *path);
