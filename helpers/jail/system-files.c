#include "system-files.h"
#include "git.h"
#include "home.h"
#include "lib/relay-config.h"
#include "lib/support.h"
#include "lib/trust.h"
#include "variables.h"
#include <glob.h>

static const struct mount SYSTEM_MOUNTS[] = {
    {MOUNT_READ_ONLY, .path = "/usr", .source = "/usr"},
    {MOUNT_PROC, .path = "/proc"},
    {MOUNT_TMPFS, .path = "/tmp"},
    {MOUNT_TMPFS, .path = "/dev/shm"},
    {MOUNT_DEVICE, .path = "/dev/null", .source = "/dev/null"},
    {MOUNT_DEVICE, .path = "/dev/zero", .source = "/dev/zero"},
    {MOUNT_DEVICE, .path = "/dev/urandom", .source = "/dev/urandom"},
    {MOUNT_LINK, .path = "/dev/random", .source = "urandom"},
    {MOUNT_LINK, .path = "/dev/fd", .source = "/proc/self/fd"},
    {MOUNT_LINK, .path = "/dev/stdin", .source = "fd/0"},
    {MOUNT_LINK, .path = "/dev/stdout", .source = "fd/1"},
    {MOUNT_LINK, .path = "/dev/stderr", .source = "fd/2"},
    /* libpq looks for a socket there. */
    {MOUNT_LINK, .path = "/var/run", .source = "../run"},
};

/* Where the host has them: a link into /usr as a link, anything else read-only. */
static const char *const HOST_FILES[] = {"/bin", "/sbin", "/lib", "/lib64", "/etc/localtime",
    "/etc/os-release", "/etc/ld.so.cache", "/etc/alternatives", NULL};

/* With a network, read-only. Never all of /etc/ssl or /etc/pki: they hold keys. */
static const char *const NETWORK_FILES[] = {"/etc/resolv.conf", "/etc/services", "/etc/ssl/certs",
    "/etc/ssl/cert.pem", "/etc/pki/tls/certs", "/etc/pki/ca-trust/extracted", "/etc/pki/java",
    "/etc/pki/tls/cert.pem", "/etc/ca-certificates/extracted", "/var/lib/ca-certificates", NULL};

/* For a command, read-only, where the host has them. These are a shell's patterns. Java's and
 * Chromium's files are named one by one, as their folders can also hold passwords, key stores and
 * API keys. */
static const char *const COMMAND_FILES[] = {"/etc/{timezone,mime.types,fonts}",
    "/var/cache/fontconfig", "/etc/crypto-policies/back-ends",
    "/etc/chromium.d/{README,default-flags,dev-shm}", "/etc/chromium/master_preferences", NULL};
static const char JAVA_FOLDERS[] = "/etc/{java-*,java/*/*/conf}";
static const char *const JAVA_FILES[] = {"/{jvm*.cfg,logging.properties,jaxp.properties}",
    "/security/{java.security,*.policy,policy,blocked.certs,public_suffix_list.dat,nss.cfg}", NULL};

static void add(struct plan *plan, enum mount_kind kind, const char *path, const char *source) {
    add_mount(&plan->mounts, (struct mount){kind, .path = path, .source = source});
}

/* Gives the jail a folder or a readable file of the host's, read-only, if the host has it. */
static void add_from_host(struct plan *plan, const char *path) {
    struct stat file;
    if (stat(path, &file) != 0)
        return;
    if (S_ISDIR(file.st_mode) && exists_trusted(path, &file))
        add(plan, MOUNT_READ_ONLY, path, path);
    /* bwrap copies a file faster than it mounts one. open_to_copy in bwrap.c checks it. */
    if (S_ISREG(file.st_mode) && access(path, R_OK) == 0)
        add(plan, MOUNT_COPY, path, path);
}

/* The jail has all of /usr, so a path that leads there, as /bin does, needs only a link. */
static void link_into_usr_or_add(struct plan *plan, const char *path) {
    const char *target = realpath(path, NULL);
    if (target && strncmp(target, "/usr/", strlen("/usr/")) == 0)
        add(plan, MOUNT_LINK, path, target);
    else
        add_from_host(plan, path);
}

/* The file's owner is not checked, as /etc is root's. One that cannot be read counts as empty. */
static const char *whole_etc_hosts(void) {
    static char *text;
    static size_t capacity;
    FILE *file = fopen("/etc/hosts", "re");
    if (!file)
        return "";
    ssize_t size = getdelim(&text, &capacity, '\0', file);
    fclose(file);
    return size > 0 ? text : "";
}

/* The jail knows of one account, the profile's. */
static void plan_names(struct plan *plan) {
    const char *name = plan->request.profile.name;
    uid_t id = plan->request.profile.uid;
    add(plan, MOUNT_TEXT, "/etc/passwd",
        format("mcp-%s:x:%u:%u::" JAIL_HOME ":/bin/sh\n", name, id, id));
    add(plan, MOUNT_TEXT, "/etc/group", format("mcp-%s:x:%u:\n", name, id));
    const char *lan = plan->request.profile.knows_lan ? whole_etc_hosts() : "";
    add(plan, MOUNT_TEXT, "/etc/hosts", format(JAIL_HOSTS "%s", plan->request.instance, lan));
}

void plan_system_files(struct plan *plan) {
    if (!plan->manifest.keeps_state)
        add(plan, MOUNT_TMPFS, JAIL_HOME, NULL);
    for (size_t i = 0; i < COUNT(SYSTEM_MOUNTS); i++)
        add_mount(&plan->mounts, SYSTEM_MOUNTS[i]);
    for (const char *const *path = HOST_FILES; *path; path++)
        link_into_usr_or_add(plan, *path);
    if (plan->request.profile.networked)
        for (const char *const *path = NETWORK_FILES; *path; path++)
            add_from_host(plan, *path);
    plan_names(plan);
}

/* A workspace comes first, if it is in the way. */
static bool is_free(const struct plan *plan, const char *path) {
    for (size_t i = 0; i < plan->mounts.count; i++)
        if (is_workspace(&plan->mounts.items[i]) && overlap(path, plan->mounts.items[i].path))
            return false;
    return true;
}

static void add_text(struct plan *plan, const char *path, const char *text) {
    if (is_free(plan, path))
        add(plan, MOUNT_TEXT, path, text);
}

/* It is made from the home's name alone, so it says nothing about the host. */
static const char *machine_id(const struct request *request) {
    unsigned long long first = hash(1, home_on_host(request));
    unsigned long long second = hash(first, home_on_host(request));
    return format("%016llx%016llx\n", first, second);
}

static struct list expand(const char *pattern) {
    struct list paths = {0};
    glob_t found = {0};
    glob(pattern, GLOB_BRACE, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        append(&paths, format("%s", found.gl_pathv[i]));
    globfree(&found);
    return paths;
}

static void add_matches(struct plan *plan, const char *folder, const char *const patterns[]) {
    for (; *patterns; patterns++) {
        struct list paths = expand(format("%s%s", folder, *patterns));
        for (size_t i = 0; i < paths.count; i++)
            if (is_free(plan, paths.items[i]))
                add_from_host(plan, paths.items[i]);
    }
}

/* Java's folders are found first, as each wildcard in /etc costs a reading of that whole folder. */
static void plan_for_command(struct plan *plan) {
    struct list java = expand(JAVA_FOLDERS);
    add_matches(plan, "", COMMAND_FILES);
    for (size_t i = 0; i < java.count; i++)
        add_matches(plan, java.items[i], JAVA_FILES);
    add_text(plan, "/etc/machine-id", machine_id(&plan->request));
}

/* Both versions of cgroups, as Node chooses by the host's. */
static void plan_memory_hint(struct plan *plan, long bytes) {
    static const char *const files[] = {"memory.max", "memory.high", "memory/memory.limit_in_bytes",
        "memory/memory.soft_limit_in_bytes"};
    for (size_t i = 0; i < COUNT(files); i++)
        add_text(plan, format("/sys/fs/cgroup/%s", files[i]), format("%ld\n", bytes));
}

void plan_runtime_files(struct plan *plan) {
    const struct manifest *manifest = &plan->manifest;
    if (manifest->command)
        plan_for_command(plan);
    if (manifest->command && memory_shown_to_node(manifest))
        plan_memory_hint(plan, memory_shown_to_node(manifest));
    const char *for_git = git_settings(manifest);
    if (!same(for_git, ""))
        add_text(plan, "/etc/gitconfig", for_git);
    if (find_setting(manifest, "git-ignore"))
        add_text(plan, JAIL_GIT_IGNORE, git_ignore_list(manifest));
    if (manifest->network_line) { /* the relay is the jail's DNS, and a later file wins */
        add_text(plan, "/etc/nsswitch.conf", "hosts: files dns\n");
        add_text(plan, "/etc/resolv.conf", "nameserver 127.0.0.53\n");
    }
}
