/* The data of the setuid program. It flows one way: command line, request, plan, bwrap. */
#pragma once
#include "profiles.h"
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#define PROGRAM "mcp-launcher"
#define END_OF_LIST "" /* in a brief */
#define COUNT(table) (sizeof(table) / sizeof((table)[0]))
#define PRINTF __attribute__((format(printf, 1, 2)))

enum { EXIT_REFUSED = 125 };
enum { MAX_NAME = 48, MAX_MOUNTS = 512, MAX_MANIFEST = 64 * 1024, MAX_REFUSAL = 1024 };

/* What the caller asks for. It holds no pointer, so that it can be sent to a helper. */
struct request {
    struct profile profile;
    char plugin[MAX_NAME + 1];
    char instance[MAX_NAME + 1];
    bool dry_run, json;
    uid_t caller_uid;
    pid_t caller_pid, launcher_pid;
    bool has_cgroup;
};

enum { SUPERVISOR_END, SANDBOX_END }; /* of a pipe, the ends that read and write */

/* What root leaves for the two processes. */
struct handles {
    int manifest;    /* or -1 */
    int all_cgroups; /* the folder that holds every sandbox's cgroup, or -1 */
    int start_up[2]; /* the child's stderr, and so bwrap's and the loader's: see loader.h */
    int brief[2];    /* the child tells the supervisor what it has planned */
    int log[2];      /* the plugin's stderr */
    int launcher;    /* a pidfd: pid 1 ends the jail when the launcher has gone */
    pid_t sandbox;   /* the child */
};

struct list {
    const char **items;
    size_t count;
};

struct mounts {
    struct mount items[MAX_MOUNTS];
    size_t count;
};

/* One line of a manifest, and where the next begins. */
struct setting {
    const char *path;
    char *rest;
    int line;
    const char *place; /* FILE:LINE */
    char *key, *value;
    bool verbatim; /* it was written with := */
};

/* What a manifest says of the jail, whoever launches it. A plugin without one has an empty text. */
struct manifest {
    const char *path, *text;
    struct list passed_names; /* the variables that it takes from its caller */
    bool keeps_state;
    bool uses_outfitter; /* it asks for more than the jail that every plugin has */
    bool uses_relay;     /* the plugin gets an empty network, with the relay as its one way out */
    long tmp_mb;
};

/* What this launch is given. */
struct plan {
    struct request request;
    struct manifest manifest;
    struct mounts mounts;
    const char *files; /* the plugin's library or folder, or "". The supervisor checks a folder. */
    bool shares_network;
};

/* Each file calls only those below it. */

/* jail.c */
_Noreturn void execute(const char *const argv[]);
void append_mount(struct list *argv, const struct plan *plan, const struct mount *mount);
int memory_file(const void *bytes, size_t size);
_Noreturn void start_jail(const struct plan *plan, int brief, char *const caller_environment[]);

/* plan.c */
void add_mount(struct mounts *mounts, struct mount mount);
void add_from_host(struct plan *plan, const char *path);
void make_plan(struct plan *plan);

/* manifest.c */
char *lower_case(char *text);
struct setting before_first_setting(const struct manifest *manifest);
bool next_setting(struct setting *at);
long read_number(const struct setting *at, const char *text, long least, long most);
void parse_manifest(struct manifest *manifest, const char *path, const char *text, size_t size);
void read_manifest(struct manifest *manifest, const char *path, int fd);

/* validate.c */
bool matches(const char *text, const char *const patterns[], int flags);
bool contains(const struct list *list, const char *item);
const struct profile *find_profile(const char *name);
void parse_command_line(struct request *request, int argc, char *const argv[]);
void check_owner(const char *path, const struct stat *file);
bool exists_trusted(const char *path, struct stat *found);
void check_trusted(const char *path);
void check_program(const char *path);

/* refuse.c */
extern const struct request *audited_request; /* NULL where the supervisor does the logging */
extern bool may_have_root;
void keep_only_real_uid(void);
char *harmless(char *text);
bool is_harmless(const char *text); /* valid UTF-8, with no control character but tab */
void say(const char *line);
_Noreturn void refuse(const char *cause_and_fix, ...) PRINTF;
char *format(const char *pattern, ...) PRINTF;
void append(struct list *list, const char *item);

/* audit.c */
int open_audit(void);
const char *audit_subject(const struct request *request);
void audit(int log, const char *subject, const char *operation, const char *cause);

/* Inline, so that an analyser sees that it does not return from a failure. */
static inline void must(bool succeeded, const char *action) {
    if (!succeeded)
        refuse("cannot %s: %m; see DIAGNOSTICS in mcp-launcher(1)", action);
}

static inline bool same(const char *one, const char *other) {
    return strcmp(one, other) == 0;
}
