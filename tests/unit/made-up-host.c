#include "made-up-host.h"
#include "helpers/jail/build.h"
#include <ftw.h>
#include <pwd.h>
#include <stdarg.h>
#include <sys/mman.h>

#define PLUGIN PLUGIN_DIR "/m"

enum { MAX_DESCRIPTORS = 2048 };

struct plan plan;
const char *const *executed;
int supervisor_config_fd, notes_fd;

const struct range RANGES[LIMIT_COUNT] = {{"memory-mb", 8, 1 << 24}, {"processes", 1, 1 << 20},
    {"open-files", 8, 1 << 24}, {"file-size-mb", 1, 1 << 24}, {"tmp-mb", 1, 1 << 24},
    {"cpu-seconds", 1, 1 << 24}, {"timeout-seconds", 1, 1 << 24}, {"nice", 0, 19},
    {"cpu-percent", 1, 100000}, {"io-read-mbps", 1, 1 << 24}, {"io-write-mbps", 1, 1 << 24},
    {"log-lines-per-second", 1, 100000}, {"log-line-bytes", 16, 65536}, {"state-mb", 1, 1 << 24}};

static struct made_up_launch launch;
static struct stat manifest_file;
static const char *opened[MAX_DESCRIPTORS];

const char *path_opened_as(int fd) {
    return fd >= 0 && fd < MAX_DESCRIPTORS ? opened[fd] : NULL;
}

/* NOLINTBEGIN: the linker chooses these names. */
int __real_stat64(const char *path, struct stat *found);
int __real_lstat64(const char *path, struct stat *found);
int __real_open64(const char *path, int flags, ...);
int __real_close_range(unsigned first, unsigned last, int flags);

static mode_t type_of(const char *path) {
    if (strstr(path, "missing") || within(path, SYSCONFDIR "/mcp-launcher"))
        return 0;
    if (same(path, PLUGIN ".conf"))
        return S_IFREG;
    if (same(path, PLUGIN ".so"))
        return launch.files == PLUGIN_LIBRARY ? S_IFREG : 0;
    if (within(path, PLUGIN))
        return launch.files == PLUGIN_FOLDER ? S_IFDIR : 0;
    return within(path, "/etc") && strchr(basename(path), '.') ? S_IFREG : S_IFDIR;
}

static int describe(const char *path, struct stat *found) {
    *found = same(path, PLUGIN ".conf") ? manifest_file : (struct stat){.st_nlink = 1};
    found->st_mode = type_of(path) | 0755;
    found->st_uid = strstr(path, "/.shares/") ? request.profile.uid : 0;
    errno = ENOENT;
    return type_of(path) ? 0 : -1;
}

int __wrap_stat64(const char *path, struct stat *found) {
    return host_is_made_up ? describe(path, found) : __real_stat64(path, found);
}

int __wrap_lstat64(const char *path, struct stat *found) {
    return host_is_made_up ? describe(path, found) : __real_lstat64(path, found);
}

char *__wrap_realpath(const char *path, char *resolved) {
    if (describe(path, &(struct stat){0}) != 0 || strlen(path) >= PATH_MAX)
        return NULL;
    return resolved ? strcpy(resolved, path) : format("%s", path);
}

static int open_made_up(const char *path) {
    if (describe(path, &(struct stat){0}) != 0)
        return -1;
    int fd = type_of(path) == S_IFDIR ? __real_open64("/", O_PATH) : memfd_create("file", 0);
    if (fd >= 0 && fd < MAX_DESCRIPTORS)
        opened[fd] = format("%s", path);
    return fd;
}

int __wrap_open64(const char *path, int flags, ...) {
    return host_is_made_up ? open_made_up(path) : __real_open64(path, flags);
}

int __wrap_openat64(int folder, const char *name, int flags, ...) {
    (void)flags;
    return open_made_up(format("%s/%s", path_opened_as(folder), name));
}

long __wrap_syscall(long number, ...) {
    if (number == SYS_landlock_create_ruleset)
        return launch.landlock;
    if (number != SYS_openat2)
        abort();
    va_list args;
    va_start(args, number);
    int folder = va_arg(args, int);
    const char *path = va_arg(args, const char *);
    va_end(args);
    return open_made_up(folder == AT_FDCWD ? path : path_from(path_opened_as(folder), path));
}

/* There is one file system, and every share is in place. */
const char *__wrap_location_of(const char *path) {
    return path;
}

bool __wrap_shows_folder(const char *in_mount, const char *on_host) {
    (void)in_mount, (void)on_host;
    return true;
}

struct home_size __wrap_measure_home(int home, enum closed_folders closed) {
    (void)home, (void)closed;
    return (struct home_size){.bytes = 5LL * MB};
}

int __wrap_mkdirat(int folder, const char *name, mode_t mode) {
    (void)folder, (void)name, (void)mode;
    return 0;
}

struct passwd *__wrap_getpwuid(uid_t uid) {
    static struct passwd user = {.pw_dir = EVERY_HOME};
    (void)uid;
    return &user;
}

int __wrap_statx(int folder, const char *name, int flags, unsigned mask, struct statx *found) {
    (void)folder, (void)name, (void)flags, (void)mask;
    *found = (struct statx){.stx_attributes = STATX_ATTR_MOUNT_ROOT};
    return 0;
}

/* These three work. Each takes a path and a mode. */
static int succeed(const char *path, int mode) {
    (void)path, (void)mode;
    return 0;
}
int __wrap_access(const char *path, int mode) __attribute__((alias("succeed")));
int __wrap_mkdir(const char *path, int mode) __attribute__((alias("succeed")));
int __wrap_chmod(const char *path, int mode) __attribute__((alias("succeed")));

int __wrap_nftw64(const char *path, __nftw_func_t visit, int descriptors, int flags) {
    struct stat found;
    (void)descriptors, (void)flags;
    return describe(path, &found) == 0 ? visit(path, &found, FTW_D, &(struct FTW){0}) : -1;
}

/* The relay is taken to have started. */
pid_t __wrap_fork(void) {
    return 1;
}

int __wrap_execve(const char *path, char *const argv[], char *const environment[]) {
    if (!same(path, argv[0]) || environment[0])
        abort();
    executed = (const char *const *)argv;
    end_attempt(0);
}
/* NOLINTEND */

/* The builder closes nothing that bwrap is to inherit. */
static void forget_last_launch(void) {
    static int first_free;
    if (!first_free)
        close(first_free = memfd_create("first", 0));
    __real_close_range(first_free, ~0U, 0);
    memset(opened, 0, sizeof opened);
    memset(&plan, 0, sizeof plan);
    executed = NULL;
}

void run_builder(void *made_up_launch) {
    forget_last_launch();
    launch = *(struct made_up_launch *)made_up_launch;
    int manifest = memfd_create("manifest", 0);
    if (pwrite(manifest, launch.text, launch.size, 0) < 0 || fstat(manifest, &manifest_file) != 0)
        abort();
    supervisor_config_fd = memfd_create("config", 0);
    notes_fd = memfd_create("log", 0);
    strcpy(request.plugin, "m");
    strcpy(request.instance, "default");
    plan.request = request;
    plan.handles = (struct handles){
        manifest, .config[SANDBOX_END] = dup(supervisor_config_fd), .notes[SANDBOX_END] = notes_fd};
    append_all(&plan.caller_variables, launch.caller_variables);
    host_is_made_up = true;
    build_jail(&plan);
}
