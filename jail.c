/* The child, already without root: plan the jail, then become bwrap. */
#include "launcher.h"
#include <sys/mman.h>

static void add_mount(struct plan *plan, const char *option, const char *source, const char *path) {
    must(plan->mount_count < MAX_ITEMS, "plan so many mounts");
    plan->mounts[plan->mount_count++] = (struct mount){option, source, path};
}

/* A file in memory that bwrap inherits. Unlike a command line, no other user can read it. */
static int memory_file(const void *bytes, size_t size) {
    int fd = memfd_create("mcp-launcher", 0);
    must(fd >= 0 && pwrite(fd, bytes, size, 0) == (ssize_t)size, "write a file in memory");
    return fd;
}

static void add_text(struct plan *plan, const char *path, const char *text) {
    add_mount(plan, "--file", format("%d", memory_file(text, strlen(text))), path);
}

static void add_host_file(struct plan *plan, const char *path) {
    if (faccessat(AT_FDCWD, path, F_OK, AT_EACCESS) == 0)
        add_mount(plan, "--ro-bind", path, path);
}

static void plan_system(struct plan *plan, const struct profile *profile) {
    for (size_t i = 0; i < COUNT(MOUNTS); i++)
        add_mount(plan, MOUNTS[i].option, MOUNTS[i].source, MOUNTS[i].path);
    for (size_t i = 0; i < COUNT(HOST_FILES); i++) {
        char target[PATH_MAX] = "";
        if (readlink(HOST_FILES[i], target, sizeof target - 1) > 0)
            add_mount(plan, "--symlink", format("%s", target), HOST_FILES[i]);
        else
            add_host_file(plan, HOST_FILES[i]);
    }
    for (size_t i = 0; profile->networked && i < COUNT(NETWORK_FILES); i++)
        add_host_file(plan, NETWORK_FILES[i]);
    for (size_t i = 0; i < COUNT(VARIABLES); i++)
        plan->variables[plan->variable_count++] = VARIABLES[i];
    for (size_t i = 0; i < LIMIT_COUNT; i++)
        plan->settings.limits[i] = LIMITS[i].preset;
    plan->settings.shut_off_host = profile->shut_off_host;
}

static void plan_identity(struct plan *plan, const struct request *request) {
    const char *name = request->profile->name;
    uid_t id = request->profile->uid;
    add_text(plan, "/etc/passwd", format("mcp-%s:x:%u:%u::" JAIL_HOME ":/bin/sh\n", name, id, id));
    add_text(plan, "/etc/group", format("mcp-%s:x:%u:\n", name, id));
    add_text(plan, "/etc/nsswitch.conf", "hosts: files dns\n");
    add_text(plan, "/etc/hosts",
             format("127.0.0.1 localhost mcp-%s\n::1 localhost\n", request->instance));
    add_mount(plan, "--tmpfs", NULL, JAIL_HOME);
}

static void plan_plugin(struct plan *plan, const char *name) {
    struct stat file, folder;
    char *library = format(PLUGIN_DIR "/%s.so", name), *tree = format(PLUGIN_DIR "/%s", name);
    bool is_library = exists_trusted(library, &file), is_tree = exists_trusted(tree, &folder);
    if (is_library && is_tree)
        refuse(EXIT_REFUSED, "both %s and %s exist; remove one", library, tree);
    if (!is_library && !is_tree)
        refuse(EXIT_NO_PLUGIN, "no plugin '%s'; install it as %s", name, library);
    if (is_library ? !S_ISREG(file.st_mode) : !S_ISDIR(folder.st_mode))
        refuse(EXIT_REFUSED, "%s is the wrong kind of file; replace it", is_tree ? tree : library);
    if (is_tree)
        check_tree(format("%s/.", tree)); /* the dot follows a folder that is a link */
    add_mount(plan, "--ro-bind", is_tree ? tree : library, is_tree ? "/app" : "/app/plugin.so");
}

static void check_program(const char *path, const char *fix) {
    struct stat file;
    if (!exists_trusted(path, &file))
        refuse(EXIT_REFUSED, "%s is missing; %s", path, fix);
}

static _Noreturn void print_plan(const struct plan *plan, const struct profile *profile) {
    printf("uid %u (mcp-%s)\n", profile->uid, profile->name);
    for (const struct mount *m = plan->mounts; m < plan->mounts + plan->mount_count; m++)
        printf("mount %s (%s%s%s)\n", m->path, m->option + 2, m->source ? " " : "",
               m->source ? m->source : "");
    for (size_t i = 0; i < plan->variable_count; i++)
        printf("env %.*s\n", (int)strcspn(plan->variables[i], "="), plan->variables[i]);
    for (size_t i = 0; i < LIMIT_COUNT; i++)
        printf("limit %s %ld\n", LIMITS[i].key, plan->settings.limits[i]);
    must(fflush(stdout) == 0, "print the plan");
    _exit(0);
}

/* The settings, then each variable with its NUL. bwrap passes the file on unread. */
static int loader_file(const struct plan *plan) {
    int fd = memory_file(&plan->settings, sizeof plan->settings);
    must(lseek(fd, 0, SEEK_END) > 0, "write a file in memory");
    for (size_t i = 0; i < plan->variable_count; i++)
        must(dprintf(fd, "%s%c", plan->variables[i], '\0') > 0, "write a file in memory");
    return fd;
}

/* No --die-with-parent, which races with start-up: the loader, as pid 1, ties the sandbox's life
 * to the control socket. No --disable-userns: the system-call filter does that. */
static char *const *bwrap_arguments(const struct plan *plan, const struct request *request) {
    static const char *argv[5 * MAX_ITEMS + 32] = {
        "bwrap",         "--unshare-user",   "--unshare-pid", "--unshare-ipc",
        "--unshare-uts", "--unshare-cgroup", "--as-pid-1"};
    const char **next = argv;
    while (*next)
        next++;
    if (!request->profile->networked)
        *next++ = "--unshare-net";
    for (const struct mount *m = plan->mounts; m < plan->mounts + plan->mount_count; m++) {
        if (strcmp(m->option, "--tmpfs") == 0) {
            *next++ = "--size";
            *next++ = format("%lld", (long long)plan->settings.limits[TMP_MB] * MB);
        }
        *next++ = m->option;
        if (m->source)
            *next++ = m->source;
        *next++ = m->path;
    }
    const char *last[] = {
        "--remount-ro", "/",  "--hostname", format("mcp-%s", request->instance), "--chdir",
        "/app",         "--", JAIL_LOADER,  format("%d", loader_file(plan))};
    memcpy(next, last, sizeof last);
    return (char *const *)argv;
}

void start_sandbox(const struct request *request, int plugin_stderr) {
    static struct plan plan;
    /* A session of its own has no terminal, and is one process group for the supervisor to kill. */
    must(setsid() >= 0, "start a session");
    check_program(BWRAP, "install bubblewrap 0.8 or later");
    check_program(LOADER, "run 'sudo make install'");
    plan.settings.stderr_fd = plugin_stderr;
    plan_system(&plan, request->profile);
    plan_plugin(&plan, request->plugin);
    plan_identity(&plan, request);
    char *const *argv = bwrap_arguments(&plan, request), *const no_environment[] = {NULL};

    must(read(CONTROL, &(char){0}, 1) == 1, "hear from the supervisor");
    if (request->dry_run)
        print_plan(&plan, request->profile);
    execve(BWRAP, argv, no_environment);
    refuse(EXIT_REFUSED, "cannot execute " BWRAP ": %m; reinstall bubblewrap");
}
