/* A plan becomes bwrap's arguments, and this process becomes bwrap. Read start_jail first. */
#include "launcher.h"
#include <fnmatch.h>
#include <sys/mman.h>

static const char *const MOUNT_OPTIONS[] = {
    [MOUNT_READ_ONLY] = "--ro-bind",
    [MOUNT_DEVICE] = "--dev-bind",
    [MOUNT_TMPFS] = "--tmpfs",
    [MOUNT_PROC] = "--proc",
    [MOUNT_EMPTY_APP] = "--dir",
    [MOUNT_LINK] = "--symlink",
    [MOUNT_COPY] = "--file",
    [MOUNT_TEXT] = "--file",
    [MOUNT_STATE] = "--bind",
    [MOUNT_WORKSPACE] = "--bind-fd",
    [MOUNT_RO_WORKSPACE] = "--ro-bind-fd",
    [MOUNT_SOCKET] = "--ro-bind-fd", /* the plugin can still connect and send */
};

static void append_option(struct list *argv, const char *option, const char *value) {
    append(argv, option);
    append(argv, value);
}

/* The arguments end with NULL. No program that we start gets an environment. */
void execute(const char *const argv[]) {
    char *const nothing[] = {NULL};
    check_program(argv[0]);
    execve(argv[0], (char *const *)argv, nothing);
    refuse("cannot execute %s: %m; reinstall it", argv[0]);
}

/* A file in memory, for the next program to inherit. */
int memory_file(const void *bytes, size_t size) {
    int fd = memfd_create(PROGRAM, 0);
    must(fd >= 0, "make a file in memory");
    must(pwrite(fd, bytes, size, 0) == (ssize_t)size, "write a file in memory");
    return fd;
}

static int open_or_refuse(const char *path, int flags) {
    int fd = open(path, flags);
    if (fd < 0)
        refuse("cannot open %s: %m; see DIAGNOSTICS in mcp-launcher(1)", path);
    return fd;
}

/* Links are followed whoever owns them, as a service may own /etc/resolv.conf. So we refuse a file
 * that the profile owns: it could be a secret in another plugin's home. */
static int open_to_copy(const char *path, uid_t profile) {
    struct stat file;
    int fd = open_or_refuse(path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    must(fstat(fd, &file) == 0, "examine a file of the host's");
    if (!S_ISREG(file.st_mode))
        refuse("%s leads to no plain file; mend that link", path);
    if (file.st_uid == profile)
        refuse("%s leads to a plugin's own file; mend that link", path);
    return fd;
}

/* What bwrap takes as the source: a descriptor's number, a path, or NULL for none. */
static const char *mount_source(const struct mount *mount, uid_t profile) {
    switch (mount->kind) {
    case MOUNT_COPY:
        return format("%d", open_to_copy(mount->source, profile));
    case MOUNT_TEXT:
        return format("%d", memory_file(mount->source, strlen(mount->source)));
    default:
        return mount->source;
    }
}

void append_mount(struct list *argv, const struct plan *plan, const struct mount *mount) {
    const char *source = mount_source(mount, plan->request.profile.uid);
    if (mount->kind == MOUNT_TMPFS)
        append_option(argv, "--size", format("%ld", plan->manifest.tmp_mb * MB));
    append(argv, MOUNT_OPTIONS[mount->kind]);
    if (source)
        append(argv, source);
    append(argv, mount->path);
}

/* The text goes with the NUL that ends it. */
static void send_text(FILE *out, const char *text) {
    must(fwrite(text, strlen(text) + 1, 1, out) == 1, "reach the supervisor");
}

static bool is_passed_on(const struct manifest *manifest, const char *variable) {
    const char *equals = strchr(variable, '=');
    if (!equals)
        return false;
    const char *name = format("%.*s", (int)(equals - variable), variable);
    if (matches(name, BLOCKED_VARIABLES, FNM_CASEFOLD))
        return false;
    return contains(&manifest->passed_names, name);
}

/* The supervisor hands the loader its command and variables, so bwrap never sees either. */
static void send_brief(int fd, const struct plan *plan, char *const caller_environment[]) {
    FILE *out = fdopen(fd, "w");
    must(out != NULL, "reach the supervisor");
    send_text(out, plan->manifest.text);
    send_text(out, plan->files);
    for (size_t i = 0; i < plan->mounts.count; i++)
        send_text(out, plan->mounts.items[i].path);
    send_text(out, END_OF_LIST);
    for (char *const *variable = caller_environment; *variable; variable++)
        if (is_passed_on(&plan->manifest, *variable))
            send_text(out, *variable);
    send_text(out, END_OF_LIST);
    must(fclose(out) == 0, "reach the supervisor");
}

void start_jail(const struct plan *plan, int brief, char *const caller_environment[]) {
    send_brief(brief, plan, caller_environment);

    struct list argv = {0};
    if (plan->manifest.uses_outfitter) /* it adds to the mounts, and then executes bwrap */
        append(&argv, OUTFITTER);
    append(&argv, BWRAP);
    for (const char *const *option = BWRAP_OPTIONS; *option; option++)
        append(&argv, *option);
    append_option(&argv, "--hostname", format("mcp-%s", plan->request.instance));
    if (!plan->shares_network)
        append(&argv, "--unshare-net");
    for (size_t i = 0; i < plan->mounts.count; i++)
        append_mount(&argv, plan, &plan->mounts.items[i]);

    /* A dry run has come this far in order to meet the same refusals. It makes no jail: the printer
     * runs on the host, as the profile, and runs nothing of the plugin. */
    if (plan->request.dry_run)
        execute((const char *[]){PLAN_PRINTER, "--from-supervisor", NULL});

    /* The outfitter inserts its mounts before these last four words. */
    append_option(&argv, "--remount-ro", "/");
    /* The loader is executed by descriptor, and so needs no mount. */
    check_program(LOADER);
    int loader = open_or_refuse(LOADER, O_PATH);
    append_option(&argv, "--", format("/proc/self/fd/%d", loader));
    append(&argv, NULL);
    execute(argv.items);
}
