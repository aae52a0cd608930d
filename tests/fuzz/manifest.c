/* The input's first byte chooses the profile and the caller. The rest is the manifest. */
#include "fuzz.h"
#include "jail.c" /* NOLINT(bugprone-suspicious-include): plan_system() is static */

static char *environment[] = {"TOKEN=1", "LD_PRELOAD=/evil.so", "NODE_OPTIONS=-r evil", NULL};
static char *manifest;
static size_t manifest_size;

static void parse(void) {
    parse_manifest(PLUGIN_DIR "/fuzz.conf", manifest, manifest_size);
}

/* Planned once for each profile, as it opens files. Only a mount's option and path are kept. */
static const struct plan *fixed_plan(size_t profile) {
    static struct plan plans[COUNT(PROFILES)];
    static struct settings settings;
    if (!plans[profile].settings) {
        plan = (struct plan){.settings = &settings};
        plan_system();
        for (struct mount *m = plan.mounts; m < plan.mounts + plan.mount_count; m++)
            m->source = NULL;
        plans[profile] = plan;
    }
    for (size_t i = 0; i < LIMIT_COUNT; i++)
        settings.limits[i] = LIMITS[i].preset;
    return &plans[profile];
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
    const char *inner = format("%s/", path);
    return strstr(inner, format("%s/", folder)) == inner;
}

static bool apart(const char *one, const char *other) {
    return !holds(one, other) && !holds(other, one);
}

static void check_mount(const struct mount *added) {
    static const char *const private[] = {STATE_DIR, PLUGIN_DIR, "/proc", "/sys", "/dev"};
    CHECK(same(added->option, "--bind-fd") || same(added->option, "--ro-bind-fd"));
    CHECK(is_plain(added->source) && is_plain(added->path));
    CHECK(same(added->option, "--ro-bind-fd") || !holds(JAIL_RUNTIME, added->path));
    for (size_t i = 0; i < COUNT(private); i++)
        CHECK(apart(added->source, private[i]));
    for (const struct mount *m = plan.mounts; m < added; m++) {
        bool below_tmp = same(m->path, "/tmp") && strncmp(added->path, "/tmp/", 5) == 0;
        bool roots_build =
            request.caller_uid == 0 && same(m->option, "--dir") && same(added->path, "/app");
        CHECK(apart(added->path, m->path) || below_tmp || roots_build);
        if (strstr(m->option, "-fd"))
            CHECK(apart(added->source, m->source) || same(added->source, m->source));
    }
}

static void check_the_rest(void) {
    const char *command = plan.command.items[0];
    CHECK(!command || !strchr(command, '/') || (is_plain(command) && holds("/app", command)));
    for (const char *const *variable = plan.variables.items; *variable; variable++)
        CHECK(strchr(*variable, '=') && *variable != environment[1] && *variable != environment[2]);
    /* These two reach a command line. */
    CHECK(plan.hosts.count % 2 == 0 && (!plan.hosts.count || request.profile->uid == UID_EXTERNAL));
    for (const char *const *word = plan.hosts.items; *word; word++)
        CHECK(**word && **word != '-' && !strpbrk(*word, " \t#/"));
    for (size_t i = 0; i < LIMIT_COUNT; i++) {
        long value = plan.settings->limits[i];
        CHECK(value == LIMITS[i].preset || (value >= LIMITS[i].least && value <= LIMITS[i].most));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0)
        return 0;
    start_afresh();
    size_t profile = data[0] % COUNT(PROFILES), variant = data[0] / COUNT(PROFILES);
    request.profile = &PROFILES[profile];
    request.plugin = request.instance = "fuzz";
    request.caller_uid = variant & 1 ? 0 : 1000;
    request.caller_environment = environment;
    plan = *fixed_plan(profile);
    add_mount(variant & 2 ? "--ro-bind" : "--dir", NULL, "/app");
    size_t fixed_count = plan.mount_count;

    manifest_size = size - 1;
    manifest = copy_of(data + 1, manifest_size);
    int status = attempt(parse);
    if (status) {
        check_refusal(status);
        return 0;
    }
    CHECK(!memchr(data + 1, '\0', manifest_size)); /* it would hide the lines after it */
    for (size_t i = fixed_count; i < plan.mount_count; i++)
        check_mount(&plan.mounts[i]);
    check_the_rest();
    return 0;
}
