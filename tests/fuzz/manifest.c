/* The input's first byte chooses the profile and the caller. The rest is the manifest. */
#include "fuzz.h"

static char *environment[] = {"TOKEN=1", "LD_PRELOAD=/evil.so", "NODE_OPTIONS=-r evil", NULL};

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
    bool is_read_only = added->kind == MOUNT_RO_WORKSPACE || added->kind == MOUNT_SOCKET;
    CHECK(added->kind == MOUNT_WORKSPACE || is_read_only);
    CHECK(is_plain(added->source) && is_plain(added->path));
    CHECK(is_read_only || !holds(JAIL_RUNTIME, added->path));
    for (size_t i = 0; i < COUNT(private); i++)
        CHECK(apart(added->source, private[i]));
    for (const struct mount *m = plan.mounts.items; m < added; m++) {
        bool below_tmp = same(m->path, "/tmp") && strncmp(added->path, "/tmp/", 5) == 0;
        bool roots_build =
            request.caller_uid == 0 && m->kind == MOUNT_EMPTY_APP && same(added->path, "/app");
        CHECK(apart(added->path, m->path) || below_tmp || roots_build);
        if (m >= plan.mounts.items + fixed_mounts)
            CHECK(apart(added->source, m->source) || same(added->source, m->source));
    }
}

static void check_the_rest(void) {
    const char *command = brief.command;
    CHECK(!command || !strchr(command, '/') || (is_plain(command) && holds("/app", command)));
    for (size_t i = 0; i < brief.passed.count; i++)
        CHECK(same(brief.passed.items[i], environment[0]));
    struct list variables = plugin_variables(&request, &brief);
    for (size_t i = 0; i < variables.count; i++)
        CHECK(strchr(variables.items[i], '='));
    struct list warnings = find_warnings(&brief);
    for (size_t i = 0; i < warnings.count; i++)
        CHECK(is_printable(warnings.items[i]));
    CHECK(plan.manifest.uses_relay == (hosts->count > 0));
    CHECK(!hosts->count || request.profile.networked);
    /* A name becomes a line of /etc/hosts. */
    for (const struct host *host = hosts->items; host < hosts->items + hosts->count; host++)
        CHECK(host->name[0] && host->name[0] != '-' && !strpbrk(host->name, " \t#/"));
    for (size_t i = 0; i < LIMIT_COUNT; i++) {
        long value = brief.limits[i];
        CHECK(value == LIMITS[i].preset || (value >= LIMITS[i].least && value <= LIMITS[i].most));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0)
        return 0;
    start_afresh();
    size_t variant = data[0] / COUNT(PROFILES);
    request.profile = PROFILES[data[0] % COUNT(PROFILES)];
    request.caller_uid = variant & 1 ? 0 : 1000;
    struct pretence pretence = {copy_of(data + 1, size - 1), size - 1,
        variant & 2 ? MOUNT_READ_ONLY : MOUNT_EMPTY_APP, environment};
    int status = attempt(pretend_to_launch, &pretence);
    if (status) {
        check_refusal(status);
        return 0;
    }
    CHECK(!memchr(data + 1, '\0', size - 1)); /* it would hide the lines after it */
    for (size_t i = fixed_mounts; i < plan.mounts.count; i++)
        check_mount(&plan.mounts.items[i]);
    check_the_rest();
    return 0;
}
