/* A request and its manifest become a plan: the mounts that every jail has. The outfitter adds
 * those that a manifest asks for. Read make_plan first. */
#include "launcher.h"

void add_mount(struct mounts *mounts, struct mount mount) {
    if (mounts->count == MAX_MOUNTS)
        refuse("too many mounts; shorten the manifest");
    mounts->items[mounts->count++] = mount;
}

static void add(struct plan *plan, enum mount_kind kind, const char *path, const char *source) {
    add_mount(&plan->mounts, (struct mount){kind, .path = path, .source = source});
}

/* Gives the jail a folder or a readable file of the host's, read-only, if the host has it. */
void add_from_host(struct plan *plan, const char *path) {
    struct stat file;
    if (stat(path, &file) != 0)
        return;
    if (S_ISDIR(file.st_mode)) {
        check_trusted(path);
        add(plan, MOUNT_READ_ONLY, path, path);
    }
    /* bwrap copies a file faster than it mounts one. open_to_copy in jail.c checks it. */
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
    if (!file || getdelim(&text, &capacity, '\0', file) <= 0)
        return "";
    return text;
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

static void plan_system(struct plan *plan) {
    for (size_t i = 0; i < COUNT(SYSTEM_MOUNTS); i++)
        add_mount(&plan->mounts, SYSTEM_MOUNTS[i]);
    for (const char *const *path = HOST_FILES; *path; path++)
        link_into_usr_or_add(plan, *path);
    if (plan->request.profile.networked)
        for (const char *const *path = NETWORK_FILES; *path; path++)
            add_from_host(plan, *path);
    plan_names(plan);
}

/* NULL if it is not there. The type is S_IFREG or S_IFDIR. A link is followed here, once, so that
 * an upgrade cannot give a launch parts of two versions. */
static const char *find_plugin(const char *path, mode_t type) {
    struct stat file;
    if (!exists_trusted(path, &file))
        return NULL;
    const char *version = realpath(path, NULL);
    must(version != NULL, "find the plugin's files");
    check_trusted(version);
    if ((file.st_mode & S_IFMT) != type)
        refuse("%s is the wrong kind of file; replace it", path);
    return version;
}

/* A plugin may have no files, if its manifest's command can do without. */
static void plan_plugin(struct plan *plan) {
    const char *path = format(PLUGIN_DIR "/%s", plan->request.plugin);
    const char *library = find_plugin(format("%s.so", path), S_IFREG);
    const char *tree = find_plugin(path, S_IFDIR);
    if (library && tree)
        refuse("both %s.so and %s exist; remove one", path, path);
    if (tree) {
        plan->files = tree;
        add(plan, MOUNT_READ_ONLY, "/app", tree);
    } else if (library) {
        plan->files = library;
        add(plan, MOUNT_EMPTY_APP, "/app", NULL);
        add(plan, MOUNT_READ_ONLY, "/app/plugin.so", library);
    } else {
        plan->files = "";
        add(plan, MOUNT_EMPTY_APP, "/app", NULL);
    }
}

/* The plan comes with its request and its manifest filled in. */
void make_plan(struct plan *plan) {
    /* Only a networked profile with no relay shares the host's network. Every other jail gets an
     * empty one. A relay obeys the profile's firewall rules, and the supervisor refuses the launch
     * if a profile that is not networked asks for one. */
    plan->shares_network = plan->request.profile.networked && !plan->manifest.uses_relay;
    if (!plan->manifest.keeps_state)
        add(plan, MOUNT_TMPFS, JAIL_HOME, NULL);
    plan_system(plan);
    plan_plugin(plan);
}
