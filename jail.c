/* The child, already without root: plan the jail, then become bwrap. */
#include "launcher.h"
#include <linux/openat2.h>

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
        plan->settings->limits[i] = LIMITS[i].preset;
    plan->settings->shut_off_host = profile->shut_off_host;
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

static void set_cgroup(int cgroup, const char *key, const char *file, const char *value) {
    int fd = openat(cgroup, file, O_WRONLY | O_CLOEXEC);
    if (fd < 0 || write(fd, value, strlen(value)) < 0)
        refuse(EXIT_REFUSED,
            "this host cannot enforce %s (%s); remove the key, or see CGROUPS in mcp-admin(8)", key,
            file);
    close(fd);
}

/* io.max takes one whole disk at a time, and the root cgroup's io.stat lists them. With none to
 * be found, the first write fails and so refuses. */
static void limit_disks(int cgroup, const char *key, const char *rate) {
    char *disks = read_text(AT_FDCWD, "/sys/fs/cgroup/io.stat");
    do
        set_cgroup(
            cgroup, key, "io.max", format("%.*s %s", (int)strcspn(disks, " \n"), disks, rate));
    while (strsep(&disks, "\n") && disks && *disks);
}

/* The loader sets the rest. With no cgroup the last three are refused, never ignored. */
static void limit_cgroup(int cgroup, const long limits[]) {
    if (cgroup >= 0) {
        set_cgroup(cgroup, "memory-mb", "memory.max", format("%ldM", limits[MEMORY_MB]));
        set_cgroup(cgroup, "memory-mb", "memory.oom.group", "1"); /* never half a server */
        if (faccessat(cgroup, "memory.swap.max", F_OK, 0) == 0 || errno != ENOENT)
            set_cgroup(cgroup, "memory-mb", "memory.swap.max", "0");
        set_cgroup(cgroup, "processes", "pids.max",
            format("%ld", limits[PROCESSES] + 2)); /* bwrap, loader */
    }
    if (limits[CPU_PERCENT])
        set_cgroup(cgroup, "cpu-percent", "cpu.max", format("%ld000 100000", limits[CPU_PERCENT]));
    if (limits[IO_READ_MBPS])
        limit_disks(cgroup, "io-read-mbps", format("rbps=%ld000000", limits[IO_READ_MBPS]));
    if (limits[IO_WRITE_MBPS])
        limit_disks(cgroup, "io-write-mbps", format("wbps=%ld000000", limits[IO_WRITE_MBPS]));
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

/* The settings, the variables and the command, each string with its NUL. bwrap passes the file on
 * unread, so nothing in it can act as an option or steer bwrap's own start-up. */
static int loader_file(struct plan *plan, struct list strings) {
    plan->settings->variable_count = (int)strings.count;
    append_all(&strings, plan->command.items);
    int fd = memory_file(plan->settings, sizeof *plan->settings);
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
    const char *size = format("%lld", (long long)plan->settings->limits[TMP_MB] * MB);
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

void start_sandbox(const struct request *request, const struct handles *handles) {
    static struct plan plan;
    static struct list variables, argv;
    /* A session of its own has no terminal, and is one process group for the supervisor to kill. */
    must(setsid() >= 0, "start a session");
    for (size_t i = 0; i < COUNT(PROGRAMS); i++)
        if (!exists_trusted(PROGRAMS[i], &(struct stat){0}))
            refuse(EXIT_REFUSED, "%s is missing; install bubblewrap and mcp-launcher", PROGRAMS[i]);
    check_tree(HELPER_DIR "/.");
    plan.request = request;
    plan.settings = handles->settings;
    plan.settings->stderr_fd = handles->log[1];
    plan.settings->in_cgroup = handles->cgroup >= 0;
    plan_system(&plan, request->profile);
    plan_identity(&plan, request);
    bool has_files = plan_plugin(&plan, request->plugin);
    if (handles->manifest >= 0)
        read_manifest(&plan, handles->manifest);
    if (!has_files && !plan.command.items[0])
        refuse(EXIT_NO_PLUGIN, "no plugin '%s'; install it in " PLUGIN_DIR, request->plugin);
    if (plan.state)
        plan_state(&plan, request);
    limit_cgroup(handles->cgroup, plan.settings->limits);
    list_variables(&variables, &plan);
    list_arguments(&argv, &plan, loader_file(&plan, variables));

    must(read(CONTROL, &(char){0}, 1) == 1, "hear from the supervisor");
    for (const char *const *name = plan.blocked.items; *name; name++) {
        dprintf(
            handles->log[1], PROGRAM ": %s is never passed on; give it a value instead\n", *name);
        if (!request->dry_run)
            audit("env_vars_blocked", *name);
    }
    execve(request->dry_run ? HELPER_DIR "/dry-run" : BWRAP, (char *const *)argv.items,
        (char *const[]){NULL});
    refuse(EXIT_REFUSED, "cannot execute bwrap: %m; reinstall it");
}
