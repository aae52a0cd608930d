/* The real jail builder, from the manifest's bytes to its exec of bwrap. The input's first byte
 * chooses the profile, the caller, the plugin's files, the kernel and the working folder. The rest
 * is the manifest.
 * What is checked is what the builder hands on: bwrap's arguments, and its messages. */
#include "fuzz.h"
#include "lib/loader-config.h"
#include "tests/unit/made-up-host.h"

#define CALLERS "caller's\x01" /* no manifest can hold it */

static const char *const ENVIRONMENT[] = {
    "TOKEN=" CALLERS, "LD_PRELOAD=" CALLERS, "NODE_OPTIONS=" CALLERS, NULL};

static const char *const WORKING_FOLDERS[] = {EVERY_HOME "/work/a", EVERY_HOME, EVERY_HOME "/.ssh",
    EVERY_HOME "/work/a/.git/hooks", "/tmp/a\nb:c", "/usr/lib", ""};

/* The options that mount, and how many words follow each. The last is the path in the jail. */
static const struct option {
    const char *name;
    int words;
    enum mount_kind kind;
} OPTIONS[] = {{"--ro-bind", 2, MOUNT_READ_ONLY}, {"--dev-bind", 2, MOUNT_DEVICE},
    {"--tmpfs", 1, MOUNT_TMPFS}, {"--proc", 1, MOUNT_PROC}, {"--dir", 1, MOUNT_EMPTY_APP},
    {"--symlink", 2, MOUNT_LINK}, {"--file", 2, MOUNT_COPY}, {"--bind", 2, MOUNT_STATE},
    {"--bind-fd", 2, MOUNT_WORKSPACE}, {"--ro-bind-fd", 2, MOUNT_RO_WORKSPACE}};

static struct mount mounts[MAX_MOUNTS + 1];
static size_t mount_count;
static bool has_own_network;
static struct supervisor_config supervisor;

static int number_in(const char *word) {
    return (int)strtol(word, NULL, 10);
}

/* bwrap cannot take it for an option, and it has one spelling. */
static bool is_plain(const char *path) {
    if (*path != '/')
        return false;
    char *rest = format("%s", path + 1);
    for (const char *step; (step = strsep(&rest, "/"));)
        if (!*step || same(step, ".") || same(step, ".."))
            return false;
    return true;
}

static bool holds(const char *folder, const char *path) {
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && strchr("/", path[length]);
}

static bool apart(const char *one, const char *other) {
    return !holds(one, other) && !holds(other, one);
}

/* For a share, the user's folder that it stands for. */
static const char *folder_on_host(int fd) {
    const char *shares = format(SHARES_OF_PLUGIN, request.profile.name), *path = path_opened_as(fd);
    CHECK(path);
    if (!holds(shares, path))
        return path;
    CHECK(plan.manifest.callers.count > 0);
    path += strlen(shares);
    if (!holds("/narrowed:", path))
        return path;
    const char *tree = path + strlen("/narrowed:"), *end = strstr(tree, "/:");
    if (holds("/::", end)) {
        CHECK(same(end, "/::/default"));
        return format("%.*s", (int)(end - tree), tree); /* all of which must be fit to share */
    }
    const char *project = format("%.*s%s", (int)(end - tree), tree, end + strlen("/:"));
    CHECK(same(project, request.working_folder));
    CHECK(!holds(project, EVERY_HOME) && !strstr(project, EVERY_HOME "/."));
    return project;
}

static const char *const *read_mount(const char *const *word) {
    const struct option *option = OPTIONS;
    while (!same(option->name, *word))
        CHECK(++option < OPTIONS + COUNT(OPTIONS));
    CHECK(mount_count < COUNT(mounts));
    struct mount mount = {option->kind, .path = word[option->words], .source = word[1]};
    CHECK(mount.kind != MOUNT_TMPFS || (same(word[-2], "--size") && word[-1][0] > '0'));
    if (is_workspace(&mount))
        mount.source = folder_on_host(number_in(word[1]));
    mounts[mount_count++] = mount;
    return word + 1 + option->words;
}

/* Returns the descriptor of the loader's message. */
static int read_arguments(const char *const *word) {
    mount_count = 0;
    has_own_network = false;
    CHECK(same(*word++, BWRAP));
    while (!same(*word, "--remount-ro")) {
        has_own_network |= same(*word, "--unshare-net");
        if (matches(*word, (const char *[]){"--unshare-*", "--as-pid-1", NULL}, 0))
            word += 1;
        else if (matches(*word,
                     (const char *[]){"--hostname", "--size", "--info-fd", "--chdir", NULL}, 0))
            word += 2;
        else
            word = read_mount(word);
    }
    CHECK(same(word[1], "/") && same(word[2], "--") && !word[5]);
    CHECK(same(path_opened_as(number_in(basename(word[3]))), LOADER));
    return number_in(word[4]);
}

static bool is_project(const struct mount *mount) {
    return is_workspace(mount) && plan.project && same(mount->path, plan.project);
}

static void check_workspace(const struct mount *mount) {
    static const char *const private[] = {STATE_DIR, PLUGIN_DIR, "/proc", "/sys", "/dev"};
    bool is_read_only = mount->kind == MOUNT_RO_WORKSPACE;
    bool is_runtime_copy = is_read_only && holds(JAIL_RUNTIME, mount->path) &&
        holds(PLUGIN_DIR "/.runtimes", mount->source);
    CHECK(is_plain(mount->source));
    CHECK(is_read_only || !holds(JAIL_RUNTIME, mount->path));
    for (size_t i = 0; i < COUNT(private); i++)
        CHECK(apart(mount->source, private[i]) || is_runtime_copy);
    CHECK(is_read_only == contains(&supervisor.lists[READ_ONLY_PATHS], mount->path));
}

/* bwrap mounts nothing over a workspace, nor below one. */
static void check_pair(const struct mount *earlier, const struct mount *later) {
    if (!is_workspace(earlier) && !is_workspace(later))
        return;
    bool below_tmp = same(earlier->path, "/tmp") && strncmp(later->path, "/tmp/", 5) == 0;
    bool roots_build = request.caller_uid == 0 && earlier->kind == MOUNT_EMPTY_APP &&
        plan.files[0] == '\0' && same(later->path, "/app");
    CHECK(apart(later->path, earlier->path) || below_tmp || roots_build);
    if (is_workspace(earlier) && is_workspace(later) && !is_project(earlier))
        CHECK(apart(later->source, earlier->source) || same(later->source, earlier->source));
}

/* The made-up host has every name, so each is protected, and none is the project. */
static void check_protection(void) {
    const struct manifest *manifest = &plan.manifest;
    const struct list *protected = &supervisor.lists[PROTECTED_PATHS];
    for (size_t i = 0; i < manifest->protected.count; i++)
        CHECK(contains(protected, manifest->protected.items[i].path));
    for (size_t i = 0; plan.project && i < manifest->protected_names.count; i++) {
        const char *name = manifest->protected_names.items[i].path;
        const char *path = format("%s/%s", plan.project, name);
        CHECK(is_plain(path) && !strstr(plan.project, format("/%s/", name)));
        CHECK(contains(protected, path) || strstr(path, "missing"));
    }
    for (size_t i = 0; i < protected->count; i++)
        CHECK(contains(&supervisor.lists[PINNED_PATHS], protected->items[i]));
}

static void check_mounts(void) {
    const char *home =
        format(STATE_DIR "/%s/%u.m.default", request.profile.name, request.caller_uid);
    for (const struct mount *mount = mounts; mount < mounts + mount_count; mount++) {
        CHECK(is_plain(mount->path));
        CHECK(mount->kind != MOUNT_STATE || same(mount->source, home));
        CHECK(mount->kind != MOUNT_DEVICE || holds("/dev", mount->source));
        if (is_workspace(mount))
            check_workspace(mount);
        for (const struct mount *earlier = mounts; earlier < mount; earlier++)
            check_pair(earlier, mount);
    }
}

static bool is_mounted_writable(const char *path) {
    for (const struct mount *mount = mounts; mount < mounts + mount_count; mount++)
        if (same(mount->path, path) && mount->kind != MOUNT_EMPTY_APP)
            return mount->kind == MOUNT_TMPFS || mount->kind == MOUNT_STATE ||
                mount->kind == MOUNT_WORKSPACE;
    return false;
}

static void check_loader_config(int fd) {
    enum { VARIABLES, WRITABLE, WORKING_FOLDER, COMMAND, LISTS };
    struct loader_config config;
    struct list lists[LISTS] = {0};
    CHECK(read_message(fd, (struct message){&config, sizeof config, lists, LISTS}));
    CHECK(lists[WORKING_FOLDER].count == 1);
    CHECK(!plan.project || same(lists[WORKING_FOLDER].items[0], request.working_folder));
    CHECK(config.watches_rules != supervisor.has_relay);
    for (size_t i = 0; i < lists[VARIABLES].count; i++) {
        const char *variable = lists[VARIABLES].items[i];
        CHECK(strchr(variable, '='));
        CHECK(!strstr(variable, CALLERS) || same(variable, ENVIRONMENT[0]));
    }
    for (size_t i = 0; i < lists[WRITABLE].count; i++)
        CHECK(holds("/dev", lists[WRITABLE].items[i]) ||
            is_mounted_writable(lists[WRITABLE].items[i]));
    const char *command = lists[COMMAND].count ? lists[COMMAND].items[0] : "";
    CHECK(!strchr(command, '/') || (is_plain(command) && holds("/app", command)));
}

static void check_network(void) {
    const struct hosts *hosts = &plan.manifest.hosts;
    CHECK(supervisor.has_relay == (hosts->count > 0));
    CHECK(!hosts->count || request.profile.networked);
    CHECK(has_own_network == (hosts->count > 0 || !request.profile.networked));
    /* A name becomes a line of /etc/hosts. */
    for (const struct host *host = hosts->items; host < hosts->items + hosts->count; host++)
        CHECK(host->name[0] && host->name[0] != '-' && !strpbrk(host->name, " \t#/"));
}

static void check_limits(void) {
    for (enum limit limit = 0; limit < LIMIT_COUNT; limit++) {
        long value = supervisor.limits[limit].value;
        CHECK(value >= RANGES[limit].least || !find_setting(&plan.manifest, RANGES[limit].key));
        CHECK(value <= RANGES[limit].most);
    }
}

static void check_warnings(void) {
    static char text[1 << 20];
    ssize_t size = pread(notes_fd, text, sizeof text - 1, 0);
    CHECK(size >= 0);
    text[size] = '\0';
    CHECK(!strstr(text, CALLERS));
    for (char *line = strtok(text, "\n"); line; line = strtok(NULL, "\n"))
        CHECK(is_printable(line));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0)
        return 0;
    start_afresh();
    size_t variant = data[0] / COUNT(PROFILES);
    request.profile = PROFILES[data[0] % COUNT(PROFILES)];
    request.caller_uid = variant & 1 ? 0 : 1000;
    snprintf(request.working_folder, sizeof request.working_folder, "%s",
        WORKING_FOLDERS[variant / 12 % COUNT(WORKING_FOLDERS)]);
    struct made_up_launch launch = {copy_of(data + 1, size - 1), size - 1, variant / 2 % 3,
        ENVIRONMENT, variant / 6 % 2 ? 6 : 1};
    int status = attempt(run_builder, &launch);
    if (status) {
        check_refusal(status);
        CHECK(launch.files == PLUGIN_WITHOUT_FILES || !strstr(shown, "[no-plugin]\n"));
        return 0;
    }
    CHECK(!memchr(data + 1, '\0', size - 1)); /* it would hide the lines after it */
    memset(&supervisor, 0, sizeof supervisor);
    CHECK(lseek(supervisor_config_fd, 0, SEEK_SET) == 0);
    FILE *in = fdopen(supervisor_config_fd, "r");
    CHECK(in && read_next_message(in, folders_as_message(&(struct list){0})));
    CHECK(read_next_message(in, as_message(&supervisor)) && fclose(in) == 0);
    int loader_config = read_arguments(executed);
    check_mounts();
    check_protection();
    check_loader_config(loader_config);
    check_network();
    check_limits();
    check_warnings();
    return 0;
}
