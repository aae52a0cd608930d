/* The child, already without root: plan the jail, then become bwrap. Read start_sandbox first. */
#include "launcher.h"
#include <linux/openat2.h>

struct plan plan;
static struct list options; /* bwrap's command line */

static void append_all(struct list *list, const char *const items[]) {
    while (*items)
        append(list, *items++);
}

/* A file in memory that bwrap inherits. Unlike a command line, no other user can read it. */
static int memory_file(const void *bytes, size_t size) {
    int fd = memfd_create(PROGRAM, 0);
    must(fd >= 0 && pwrite(fd, bytes, size, 0) == (ssize_t)size, "write a file in memory");
    return fd;
}

static void add_text(const char *path, const char *text) {
    add_mount("--file", format("%d", memory_file(text, strlen(text))), path);
}

/* A file is copied, which takes bwrap a fraction of the time of a mount. The copy is the
 * profile's: what protects it is that the jail's root ends up read-only. */
static void add_from_host(const char *path, bool keep_link) {
    char target[PATH_MAX] = "";
    struct stat file;
    if (keep_link && readlink(path, target, sizeof target - 1) > 0)
        add_mount("--symlink", format("%s", target), path);
    else if (stat(path, &file) == 0 && S_ISDIR(file.st_mode))
        add_mount("--ro-bind", path, path);
    else if (access(path, R_OK) == 0)
        add_mount("--file", format("%d", open(path, O_RDONLY)), path);
}

static const char *hosts_text(void) {
    return format("127.0.0.1 localhost mcp-%s\n::1 localhost\n", request.instance);
}

static void plan_system(void) {
    const char *name = request.profile->name;
    uid_t id = request.profile->uid;
    for (size_t i = 0; i < COUNT(MOUNTS); i++)
        add_mount(MOUNTS[i].option, MOUNTS[i].source, MOUNTS[i].path);
    for (const char *const *path = HOST_FILES; *path; path++)
        add_from_host(*path, true);
    for (const char *const *path = NETWORK_FILES; *path && request.profile->networked; path++)
        add_from_host(*path, false);
    add_text("/etc/passwd", format("mcp-%s:x:%u:%u::" JAIL_HOME ":/bin/sh\n", name, id, id));
    add_text("/etc/group", format("mcp-%s:x:%u:\n", name, id));
    add_text("/etc/hosts", hosts_text());
    for (size_t i = 0; i < LIMIT_COUNT; i++)
        plan.settings->limits[i] = LIMITS[i].preset;
}

/* False if the plugin has no files, which a manifest's command can do without. */
static bool plan_plugin(void) {
    struct stat file, folder;
    char *tree = format(PLUGIN_DIR "/%s", request.plugin), *library = format("%s.so", tree);
    bool is_library = exists_trusted(library, &file), is_tree = exists_trusted(tree, &folder);
    if (is_library && is_tree)
        refuse(EXIT_REFUSED, "both %s and %s exist; remove one", library, tree);
    if ((is_library && !S_ISREG(file.st_mode)) || (is_tree && !S_ISDIR(folder.st_mode)))
        refuse(EXIT_REFUSED, "%s is the wrong kind of file; replace it", is_tree ? tree : library);
    if (is_tree)
        check_tree(format("%s/.", tree)); /* the dot follows a folder that is a link */
    add_mount(is_tree ? "--ro-bind" : "--dir", is_tree ? tree : NULL, "/app");
    if (is_library)
        add_mount("--ro-bind", library, "/app/plugin.so");
    return is_library || is_tree;
}

/* What root opened must be the file whose path is checked now. */
static void read_manifest(int fd) {
    static char text[MAX_MANIFEST + 2];
    const char *path = format(PLUGIN_DIR "/%s.conf", request.plugin);
    struct stat named, opened;
    if (!exists_trusted(path, &named) || fstat(fd, &opened) != 0 || !S_ISREG(opened.st_mode) ||
        named.st_dev != opened.st_dev || named.st_ino != opened.st_ino)
        refuse(EXIT_REFUSED, "%s is not a plain file, or has just changed; check it", path);
    ssize_t size = read(fd, text, MAX_MANIFEST + 1);
    must(size == opened.st_size || size > MAX_MANIFEST, "read the manifest");
    parse_manifest(path, text, size);
}

/* No name holds a dot, so no two homes meet. No jail sees the folder that holds them. */
static void plan_state(void) {
    const char *home = format(STATE_DIR "/%s/%u.%s.%s", request.profile->name, request.caller_uid,
        request.plugin, request.instance);
    bool is_set_up = exists_trusted(STATE_DIR, &(struct stat){0});
    if (!is_set_up || (!request.dry_run && mkdir(home, 0700) != 0 && chmod(home, 0700) != 0))
        refuse(EXIT_REFUSED, "cannot make %s: %m; run 'sudo mcp-admin setup'", home);
    plan.mounts[0] = (struct mount){"--bind", home, JAIL_HOME};
}

/* A plugin that names its hosts has an empty network and no DNS. The relay learns from bwrap where
 * that network is, and answers with /etc/hosts. If it fails, the plugin has no network. */
static void start_relay(void) {
    static struct list argv;
    int link[2];
    append_all(&argv, (const char *[]){RELAY, hosts_text(), NULL});
    append_all(&argv, plan.hosts.items);
    must(socketpair(AF_UNIX, SOCK_STREAM, 0, link) == 0, "make a socket");
    must(run_helper(argv.items, link[1]) > 0 && close(link[1]) == 0, "start the relay");
    append_all(&options, (const char *[]){"--info-fd", format("%d", dup(link[0])), NULL});
    add_mount("--file", format("%d", link[0]), "/etc/hosts");
    add_text("/etc/nsswitch.conf", "hosts: files\n");
}

static void set_cgroup(size_t limit, const char *file, const char *value) {
    int fd = openat(handles.cgroup, file, O_WRONLY);
    if (fd < 0 || write(fd, value, strlen(value)) < 0 || close(fd) != 0)
        refuse(EXIT_REFUSED, "this host cannot enforce %s; see mcp-admin(8)", LIMITS[limit].key);
}

/* io.max takes one whole disk at a time, and the root cgroup's io.stat lists them. With none to
 * be found, the first write fails and so refuses. */
static void limit_disks(size_t limit, const char *rate) {
    char *disks = read_text(AT_FDCWD, "/sys/fs/cgroup/io.stat");
    do
        set_cgroup(limit, "io.max", format("%.*s %s", (int)strcspn(disks, " \n"), disks, rate));
    while (strsep(&disks, "\n") && disks && *disks);
}

/* The loader sets the rest. With no cgroup the last three are refused, never ignored. */
static void limit_cgroup(const long limits[]) {
    /* bwrap and the loader, and the relay with its threads, are not the plugin's to count. */
    long our_tasks = 2 + (plan.hosts.count ? 1 + RELAY_CONNECTIONS : 0);
    if (handles.cgroup >= 0) {
        set_cgroup(PROCESSES, "pids.max", format("%ld", limits[PROCESSES] + our_tasks));
        set_cgroup(MEMORY_MB, "memory.max", format("%ldM", limits[MEMORY_MB]));
        set_cgroup(MEMORY_MB, "memory.oom.group", "1"); /* never half a server */
        if (faccessat(handles.cgroup, "memory.swap.max", F_OK, 0) == 0 || errno != ENOENT)
            set_cgroup(MEMORY_MB, "memory.swap.max", "0");
    }
    if (limits[CPU_PERCENT])
        set_cgroup(CPU_PERCENT, "cpu.max", format("%ld000 100000", limits[CPU_PERCENT]));
    if (limits[IO_READ_MBPS])
        limit_disks(IO_READ_MBPS, format("rbps=%ld000000", limits[IO_READ_MBPS]));
    if (limits[IO_WRITE_MBPS])
        limit_disks(IO_WRITE_MBPS, format("wbps=%ld000000", limits[IO_WRITE_MBPS]));
}

/* The settings, the variables (of two with one name, the later stands) and the command. bwrap
 * passes the file on unread, so nothing in it can act as an option or steer bwrap's start-up. */
static int loader_file(void) {
    static struct list strings;
    append_all(&strings, VARIABLES);
    if (plan.command.items[0])
        append_all(&strings, RUNTIME_VARIABLES);
    if (plan.command.items[0] && request.profile->networked)
        append_all(&strings, NETWORK_VARIABLES);
    append_all(&strings, plan.variables.items);
    plan.settings->variable_count = (int)strings.count;
    plan.settings->shut_off_host = request.profile->shut_off_host;
    plan.settings->in_cgroup = handles.cgroup >= 0;
    plan.settings->stderr_fd = handles.log[1];
    append_all(&strings, plan.command.items);

    int fd = memory_file(plan.settings, sizeof *plan.settings);
    must(lseek(fd, 0, SEEK_END) > 0, "write a file in memory");
    for (size_t i = 0; i < strings.count; i++)
        must(dprintf(fd, "%s%c", strings.items[i], '\0') > 0, "write a file in memory");
    return fd;
}

/* No link is followed, and bwrap checks that what it mounts is what we opened. */
static int open_workspace(const char *path, int needs) {
    struct open_how how = {.flags = O_PATH, .resolve = RESOLVE_NO_SYMLINKS};
    int fd = (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how);
    if (fd < 0 && errno != EACCES)
        refuse(EXIT_REFUSED, "cannot open %.400s: %m; name a path that has no link in it", path);
    if (fd < 0 || faccessat(fd, "", needs, AT_EMPTY_PATH) != 0 ||
        (faccessat(fd, ".", X_OK, 0) != 0 && errno == EACCES))
        refuse(EXIT_REFUSED, "mcp-%s lacks access to %.400s: %m; see setfacl in mcp-manifest(5)",
            request.profile->name, path);
    return fd;
}

static void append_mount(const struct mount *m) {
    if (same(m->option, "--tmpfs")) {
        append(&options, "--size");
        append(&options, format("%ld", plan.settings->limits[TMP_MB] * MB));
    }
    append(&options, m->option);
    if (strstr(m->option, "-fd"))
        append(&options,
            format("%d", open_workspace(m->source, strstr(m->option, "ro") ? R_OK : R_OK | W_OK)));
    else if (m->source)
        append(&options, m->source);
    append(&options, m->path);
}

void start_sandbox(void) {
    /* A session of its own has no terminal, and is one process group for the supervisor to kill. */
    must(setsid() >= 0, "start a session");
    plan.settings = handles.settings;
    plan_system();
    bool has_files = plan_plugin();
    if (handles.manifest >= 0)
        read_manifest(handles.manifest);
    if (!has_files && !plan.command.items[0])
        refuse(EXIT_NO_PLUGIN, "no plugin '%s'; install it in " PLUGIN_DIR, request.plugin);

    must(read(CONTROL, &(char){0}, 1) == 1, "hear from the supervisor");
    if (plan.state)
        plan_state();
    limit_cgroup(plan.settings->limits);

    append_all(&options, BWRAP_OPTIONS);
    append(&options, format("mcp-%s", request.instance));
    if (!request.profile->networked || plan.hosts.count)
        append(&options, "--unshare-net");
    if (plan.hosts.count && !request.dry_run)
        start_relay();
    for (size_t i = 0; i < plan.mount_count; i++)
        append_mount(&plan.mounts[i]);
    append_all(&options, (const char *[]){"--remount-ro", "/", "--", NULL});
    /* The loader, which check_host() has checked, is run by descriptor and so needs no mount. */
    append(&options, format("/proc/self/fd/%d", open(LOADER, O_PATH)));
    append(&options, format("%d", loader_file()));
    append_all(&options, plan.hosts.items); /* the loader ignores these; a dry run prints them */

    for (const char *const *name = plan.blocked.items; *name; name++) {
        dprintf(handles.log[1], PROGRAM ": %s is never passed on; give it a value\n", *name);
        if (!request.dry_run)
            audit("env_vars_blocked", *name);
    }
    execve(request.dry_run ? DRY_RUN : BWRAP, (char *const *)options.items, (char *[]){NULL});
    refuse(EXIT_REFUSED, "cannot execute bwrap: %m; reinstall it");
}
