/* What the files of the core share. Data flows one way: command line, request, plan, bwrap. */
#pragma once
#include "profiles.h"
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define PROGRAM "mcp-launcher"
#define AUDIT_HEAD "<86>" PROGRAM ": {\"operation\":\"%s\",%s," /* authpriv.info */
#define PRINTF(position) __attribute__((format(printf, position, (position) + 1)))

enum { EXIT_TIMEOUT = 124, EXIT_REFUSED = 125, EXIT_CANNOT_LOAD = 126, EXIT_NO_PLUGIN = 127 };
enum { MAX_NAME = 48, MAX_ITEMS = 256, MAX_MANIFEST = 64 * 1024 };

/* The child's stderr, and so bwrap's and the loader's, is a socket to the supervisor. Down it go
 * one byte to let the child proceed, then signal numbers. Up it comes an error text, or a NUL as
 * the plugin starts. When the supervisor's end closes, for whatever reason, the sandbox ends. */
enum { CONTROL = STDERR_FILENO };

struct request {
    const struct profile *profile;
    const char *plugin, *instance;
    bool dry_run, help, version;
    pid_t caller_pid, launcher_pid;
    uid_t caller_uid;
    char **caller_environment; /* read only for the names that a manifest lists */
};

/* Written by the child. The supervisor shares its memory, and the loader gets a copy. */
struct settings {
    long limits[LIMIT_COUNT];
    bool shut_off_host, in_cgroup;
    int stderr_fd, variable_count;
};

/* What root opens, for use after the drop. -1 where there is no manifest, or no cgroup v2. */
struct handles {
    int manifest, all_cgroups, cgroup, control[2], log[2];
    struct settings *settings;
};

/* Ends with NULL. There is room for the longest command line that MAX_ITEMS mounts can make. */
struct list {
    const char *items[6 * MAX_ITEMS];
    size_t count;
};

struct plan {
    struct settings *settings;
    struct mount mounts[MAX_ITEMS];
    size_t mount_count;
    struct list command, variables, blocked, hosts; /* from the manifest; a host is name, port */
    bool state;
};

/* One of each to a process. The first two do not change once root has ended. */
extern struct request request;
extern struct handles handles;
extern struct plan plan;

/* launcher.c */
const char *audit_subject(void);
void audit(const char *operation, const char *cause);
char *read_text(int folder, const char *path);
_Noreturn void refuse(int status, const char *cause_and_fix, ...) PRINTF(2);
void must(bool succeeded, const char *action);
char *format(const char *pattern, ...) PRINTF(1);

/* validate.c */
void parse_command_line(int argc, char *const argv[]);
bool same(const char *one, const char *other);
char *harmless(char *text);
void check_stdio(int fd);
bool exists_trusted(const char *path, struct stat *found);
void check_tree(const char *path);
void append(struct list *list, const char *item);
void add_mount(const char *option, const char *source, const char *path);
void parse_manifest(const char *path, char *text, size_t size);

/* jail.c */
_Noreturn void start_sandbox(void);

/* supervise.c */
pid_t run_helper(const char *argv[], int input);
int supervise(pid_t sandbox);
