/* The child, already without root: plan the jail, then become bwrap. */
#include "launcher.h"
#include <linux/openat2.h>
#include <sys/mman.h>

static void append_all(struct list *list, const char *const items[]) {
    while (*items)
        append(list, *items++);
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
}

/* False if the plugin has no files, which a manifest's command can do without. */
static bool plan_plugin(struct plan *plan, const char *name) {
    struct stat file, folder;
    char *library = format(PLUGIN_DIR "/%s.so", name), *tree = format(PLUGIN_DIR "/%s", name);
    bool is_library = exists_trusted(library, &file), is_tree = exists_trusted(tree, &folder);
    if (is_library && is_tree)
        refuse(EXIT_REFUSED, "both %s and %s exist; remove one", library, tree);
    if ((is_library && !S_ISREG(file.st_mode)) || (is_tree && !S_ISDIR(folder.st_mode)))
        refuse(EXIT_REFUSED, "%s is the wrong kind of file; replace it", is_tree ? tree : library);
    if (is_tree)
        check_tree(format("%s/.", tree)); /* the dot follows a folder that is a link */
    add_mount(plan, is_tree ? "--ro-bind" : "--dir", is_tree ? tree : NULL, "/app");
    if (is_library)
        add_mount(plan, "--ro-bind", library, "/app/plugin.so");
    return is_library || is_tree;
}

static void read_manifest(struct plan *plan, int fd) {
    static char text[MAX_MANIFEST + 2];
    const char *path = format(PLUGIN_DIR "/%s.conf", plan->request->plugin);
    struct stat named, opened;
    if (!exists_trusted(path, &named) || fstat(fd, &opened) != 0 || !S_ISREG(opened.st_mode) ||
        named.st_dev != opened.st_dev || named.st_ino != opened.st_ino)
        refuse(
            EXIT_REFUSED, "%s is not a plain file, or has just changed; check it and retry", path);
    ssize_t size = read(fd, text, MAX_MANIFEST + 1);
    must(size == opened.st_size || size > MAX_MANIFEST, "read the manifest");
    parse_manifest(plan, path, text, size);
}

/* No name holds a dot, so no two homes meet. No jail sees the folder that holds them. */
static void plan_state(struct plan *plan, const struct request *request) {
    struct stat folder;
    const char *home = format(STATE_DIR "/%s/%u.%s.%s", request->profile->name, request->caller_uid,
        request->plugin, request->instance);
    plan->mounts[0] = (struct mount){"--bind", home, JAIL_HOME};
    if (!request->dry_run &&
        (!exists_trusted(STATE_DIR, &folder) || (mkdir(home, 0700) != 0 && errno != EEXIST) ||
            chmod(home, 0700) != 0))
        refuse(EXIT_REFUSED, "cannot make %s: %m; run 'sudo mcp-admin setup'", home);
}

/* No link is followed, and bwrap checks that what it mounts is what we opened. */
static int open_workspace(const struct mount *m, const char *profile) {
    struct open_how how = {.flags = O_PATH, .resolve = RESOLVE_NO_SYMLINKS};
    int fd = (int)syscall(SYS_openat2, AT_FDCWD, m->source, &how, sizeof how);
    int needs = same(m->option, "--bind-fd") ? R_OK | W_OK : R_OK;
    if (fd < 0 && errno != EACCES)
        refuse(EXIT_REFUSED, "cannot open %s: %m; name a path that exists and has no link in it",
            m->source);
    if (fd < 0 || faccessat(fd, "", needs, AT_EMPTY_PATH) != 0 ||
        (faccessat(fd, ".", X_OK, 0) != 0 && errno == EACCES))
        refuse(EXIT_REFUSED,
            "mcp-%s lacks access to %s: %m; let it in with setfacl, see WORKSPACES in "
            "mcp-manifest(5)",
            profile, m->source);
    return fd;
}

static void check_program(const char *path, const char *fix) {
    struct stat file;
    if (!exists_trusted(path, &file))
        refuse(EXIT_REFUSED, "%s is missing; %s", path, fix);
}

/* Of two values for a name, the later stands. */
static void list_variables(struct list *variables, const struct plan *plan) {
    append_all(variables, VARIABLES);
    if (plan->command.items[0])
        append_all(variables, RUNTIME_VARIABLES);
    if (plan->command.items[0] && plan->request->profile->networked)
        append_all(variables, NETWORK_VARIABLES);
    append_all(variables, plan->variables.items);
}

static _Noreturn void print_plan(const struct plan *plan, const struct list *variables) {
    printf("uid %u (mcp-%s)\n", plan->request->profile->uid, plan->request->profile->name);
    for (const struct mount *m = plan->mounts; m < plan->mounts + plan->mount_count; m++)
        printf("mount %s (%s%s%s)\n", m->path, m->option + 2, m->source ? " " : "",
            m->source ? m->source : "");
    for (const char *const *word = plan->command.items; *word; word++)
        printf("%s %s\n", word == plan->command.items ? "command" : "arg", *word);
    for (const char *const *variable = variables->items; *variable; variable++)
        printf("env %.*s\n", (int)strcspn(*variable, "="), *variable);
    for (size_t i = 0; i < LIMIT_COUNT; i++)
        printf("limit %s %ld\n", LIMITS[i].key, plan->settings.limits[i]);
    must(fflush(stdout) == 0, "print the plan");
    _exit(0);
}

/* The settings, the variables and the command, each string with its NUL. bwrap passes the file on
 * unread, so nothing in it can act as an option or steer bwrap's own start-up. */
static int loader_file(struct plan *plan, struct list strings) {
    plan->settings.variable_count = (int)strings.count;
    append_all(&strings, plan->command.items);
    int fd = memory_file(&plan->settings, sizeof plan->settings);
    must(lseek(fd, 0, SEEK_END) > 0, "write a file in memory");
    for (size_t i = 0; i < strings.count; i++)
        must(dprintf(fd, "%s%c", strings.items[i], '\0') > 0, "write a file in memory");
    return fd;
}

/* No --die-with-parent, which races with start-up: the loader, as pid 1, ties the sandbox's life
 * to the control socket. No --disable-userns: the system-call filter does that. */
static void list_arguments(struct list *argv, const struct plan *plan, int loader_fd) {
    append_all(argv,
        (const char *[]){"bwrap", "--unshare-user", "--unshare-pid", "--unshare-ipc",
            "--unshare-uts", "--unshare-cgroup", "--as-pid-1", "--hostname",
            format("mcp-%s", plan->request->instance), NULL});
    if (!plan->request->profile->networked)
        append(argv, "--unshare-net");
    const char *size = format("%lld", (long long)plan->settings.limits[TMP_MB] * MB);
    for (const struct mount *m = plan->mounts; m < plan->mounts + plan->mount_count; m++) {
        if (same(m->option, "--tmpfs"))
            append_all(argv, (const char *[]){"--size", size, NULL});
        append(argv, m->option);
        if (strstr(m->option, "-fd"))
            append(argv, format("%d", open_workspace(m, plan->request->profile->name)));
        else if (m->source)
            append(argv, m->source);
        append(argv, m->path);
    }
    append_all(argv,
        (const char *[]){"--remount-ro", "/", "--", JAIL_LOADER, format("%d", loader_fd), NULL});
}

void start_sandbox(const struct request *request, int manifest, int plugin_stderr) {
    static struct plan plan;
    static struct list variables, argv;
    /* A session of its own has no terminal, and is one process group for the supervisor to kill. */
    must(setsid() >= 0, "start a session");
    check_program(BWRAP, "install bubblewrap 0.8 or later");
    check_program(LOADER, "run 'sudo make install'");
    plan.request = request;
    plan.settings.stderr_fd = plugin_stderr;
    plan_system(&plan, request->profile);
    plan_identity(&plan, request);
    bool has_files = plan_plugin(&plan, request->plugin);
    if (manifest >= 0)
        read_manifest(&plan, manifest);
    if (!has_files && !plan.command.items[0])
        refuse(EXIT_NO_PLUGIN, "no plugin '%s'; install it in " PLUGIN_DIR, request->plugin);
    if (plan.state)
        plan_state(&plan, request);
    list_variables(&variables, &plan);
    list_arguments(&argv, &plan, loader_file(&plan, variables));

    must(read(CONTROL, &(char){0}, 1) == 1, "hear from the supervisor");
    for (const char *const *name = plan.blocked.items; *name; name++)
        dprintf(plugin_stderr,
            PROGRAM ": %s is never passed from a caller; write 'env = %s=value'\n", *name, *name);
    if (request->dry_run)
        print_plan(&plan, &variables);
    execve(BWRAP, (char *const *)argv.items, (char *const[]){NULL});
    refuse(EXIT_REFUSED, "cannot execute " BWRAP ": %m; reinstall bubblewrap");
}
