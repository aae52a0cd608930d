/* The mounts that only some plugins have. Of these, only a home and a workspace let one write
 * to the host's files. */
#include "helpers.h"
#include <ctype.h>
#include <glob.h>
#include <limits.h>

/* For a command, read-only, where the host has them. These are a shell's patterns. Java's and
 * Chromium's files are named one by one, as their folders can also hold passwords, key stores and
 * API keys. */
#define JAVA "/etc/{java-*,java/*/*/conf}"
static const char *const COMMAND_FILES[] = {"/etc/{timezone,mime.types,fonts}",
    "/var/cache/fontconfig", (JAVA "/{jvm*.cfg,logging.properties,jaxp.properties}"),
    (JAVA "/security/{java.security,*.policy,policy,blocked.certs,public_suffix_list.dat,nss.cfg}"),
    "/etc/crypto-policies/back-ends", "/etc/chromium.d/{README,default-flags,dev-shm}",
    "/etc/chromium/master_preferences", NULL};

/* A command is advised only if a shell would take the whole path as one plain word. */
static const char *way_to_make(const char *folder) {
    enum { LONGEST = 400 };
    size_t length = 0;
    while (isalnum((unsigned char)folder[length]) ||
        (folder[length] && strchr("/._-", folder[length])))
        length++;
    if (folder[length] == '\0' && length <= LONGEST)
        return format("run 'sudo mkdir -p %s'", folder);
    return "as root, make it in the plugin's folder";
}

static bool has_link_in_it(const char *folder) {
    struct stat found;
    for (char *path = format("%s", folder); strrchr(path, '/'); *strrchr(path, '/') = '\0')
        if (lstat(path, &found) == 0 && S_ISLNK(found.st_mode))
            return true;
    return false;
}

/* The mount must land on that very folder, so no link may lie between it and the plugin's own. */
static void plan_scratch(struct plan *plan, const struct mount *scratch, const char *files) {
    char tree[PATH_MAX], real[PATH_MAX];
    struct stat found;
    if (!realpath(files, tree) || stat(tree, &found) != 0 || !S_ISDIR(found.st_mode))
        refuse("%s: scratch needs a plugin that has a folder; use /tmp instead", scratch->place);
    const char *folder = format("%s%s", tree, scratch->path + strlen("/app"));
    bool is_there = realpath(folder, real) != NULL;
    if (!is_there && !has_link_in_it(folder) && stat(folder, &found) != 0) {
        if (errno == ENOENT)
            refuse("%s: %.200s is missing; %s", scratch->place, scratch->path, way_to_make(folder));
        refuse("%s: cannot reach %.200s: %m; name a folder of the plugin's own", scratch->place,
            scratch->path);
    }
    if (!is_there || !same(real, folder) || stat(real, &found) != 0 || !S_ISDIR(found.st_mode))
        refuse("%s: %.200s is no folder, or has a link in it; name a folder of the plugin's own",
            scratch->place, scratch->path);
    add_mount(&plan->mounts, *scratch);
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
        add_mount(&plan->mounts, (struct mount){MOUNT_TEXT, .path = path, .source = text});
}

/* It is made from the home's name alone, so it says nothing about the host. */
static const char *machine_id(const struct request *request) {
    unsigned long long first = hash(1, home_on_host(request));
    unsigned long long second = hash(first, home_on_host(request));
    return format("%016llx%016llx\n", first, second);
}

static void plan_for_command(struct plan *plan) {
    for (const char *const *pattern = COMMAND_FILES; *pattern; pattern++) {
        glob_t found = {0};
        glob(*pattern, GLOB_BRACE, NULL, &found);
        for (size_t i = 0; i < found.gl_pathc; i++)
            if (is_free(plan, found.gl_pathv[i]))
                add_from_host(plan, format("%s", found.gl_pathv[i]));
        globfree(&found);
    }
    add_text(plan, "/etc/machine-id", machine_id(&plan->request));
}

/* Both versions of cgroups, as Node chooses by the host's. */
static void plan_memory_hint(struct plan *plan, long bytes) {
    static const char *const files[] = {"memory.max", "memory.high", "memory/memory.limit_in_bytes",
        "memory/memory.soft_limit_in_bytes"};
    for (size_t i = 0; i < COUNT(files); i++)
        add_text(plan, format("/sys/fs/cgroup/%s", files[i]), format("%ld\n", bytes));
}

void plan_additions(struct plan *plan, const struct brief *brief) {
    if (plan->manifest.keeps_state)
        plan_home(plan);
    plan_folders(plan, brief);
    for (size_t i = 0; i < brief->scratch.count; i++)
        plan_scratch(plan, &brief->scratch.items[i], brief->files);
    if (brief->command)
        plan_for_command(plan);
    if (brief->command && memory_shown_to_node(brief))
        plan_memory_hint(plan, memory_shown_to_node(brief));
    if (plan->manifest.uses_relay) { /* the relay is the jail's DNS */
        add_text(plan, "/etc/nsswitch.conf", "hosts: files dns\n");
        add_text(plan, "/etc/resolv.conf", "nameserver 127.0.0.53\n");
    }
}
