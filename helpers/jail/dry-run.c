/* The plan helper: prints what a launch is given, as text for people or as JSON for programs. It
 * has the launcher's own manifest.c and plan.c, so nothing else has to read a manifest.
 *
 *   plan --from-supervisor   stands in for bwrap under `mcp-launcher --dry-run`
 *   plan --manifest FILE     says, in JSON, what that file asks for under any profile
 *   plan --each FILE...      the same or the refusal for each, on stdout, with a NUL after it
 *
 * It never prints the value of a variable. */
#include "helpers.h"
#include "hosts.h"
#include <jansson.h>
#include <sys/wait.h>

static const char *const MOUNT_NAMES[] = {
    [MOUNT_READ_ONLY] = "ro-bind",
    [MOUNT_STATE] = "bind",
    [MOUNT_DEVICE] = "dev-bind",
    [MOUNT_TMPFS] = "tmpfs",
    [MOUNT_PROC] = "proc",
    [MOUNT_EMPTY_APP] = "dir",
    [MOUNT_LINK] = "symlink",
    [MOUNT_COPY] = "file",
    [MOUNT_TEXT] = "file",
    [MOUNT_WORKSPACE] = "bind",
    [MOUNT_RO_WORKSPACE] = "ro-bind",
    [MOUNT_SOCKET] = "ro-bind",
};

static const char *shown_source(const struct mount *mount) {
    bool is_file = mount->kind == MOUNT_COPY || mount->kind == MOUNT_TEXT;
    return is_file ? NULL : mount->source;
}

static const char *mechanism(enum limit limit, bool has_cgroup) {
    const char *cgroup_file = LIMITS[limit].cgroup_file;
    return has_cgroup && cgroup_file ? cgroup_file : LIMITS[limit].held_by;
}

/* ---- Text ---- */

static void print_mount(const struct mount *mount) {
    if (shown_source(mount))
        printf("mount %s (%s %s)\n", mount->path, MOUNT_NAMES[mount->kind], mount->source);
    else
        printf("mount %s (%s)\n", mount->path, MOUNT_NAMES[mount->kind]);
}

static void print_hosts(const struct hosts *hosts) {
    char text[MAX_SPELLING];
    for (size_t i = 0; i < hosts->count; i++)
        printf("host %s\n", spell(text, hosts->items[i].name, hosts->items[i].port));
    if (hosts->proxy.name[0])
        printf("proxy %s\n", spell(text, hosts->proxy.name, hosts->proxy.port));
    for (size_t i = 0; i < hosts->listen_count; i++)
        printf("listen %hu\n", hosts->listens[i]);
}

static void print_text(
    const struct plan *plan, const struct brief *brief, const struct hosts *hosts) {
    const struct request *request = &plan->request;
    printf("uid %u (mcp-%s)\n", request->profile.uid, request->profile.name);
    printf("hostname mcp-%s\n", request->instance);
    if (!plan->shares_network)
        puts("network its own");
    for (size_t i = 0; i < plan->mounts.count; i++)
        print_mount(&plan->mounts.items[i]);
    print_hosts(hosts);
    struct list variables = plugin_variables(request, brief);
    for (size_t i = 0; i < variables.count; i++)
        printf("env %s\n", name_of(variables.items[i]));
    if (brief->command)
        printf("command %s\n", brief->command);
    for (size_t i = 0; i < brief->arguments.count; i++)
        printf("arg %s\n", brief->arguments.items[i]);
    for (enum limit limit = 0; limit < LIMIT_COUNT; limit++) {
        long value = brief->limits[limit];
        printf("limit %s %s (%s)\n", LIMITS[limit].key, value ? format("%ld", value) : "none",
            mechanism(limit, request->has_cgroup));
    }
}

/* ---- JSON. In a json_pack format, "s?" is a string or null, and "o" takes a value over. ---- */

static void push(json_t *array, json_t *value) {
    must(json_array_append_new(array, value) == 0, "write JSON");
}

static json_t *list_as_json(const struct list *list) {
    json_t *array = json_array();
    for (size_t i = 0; i < list->count; i++)
        push(array, json_string(list->items[i]));
    return array;
}

static json_t *numbers_as_json(const struct list *list) {
    json_t *array = json_array();
    for (size_t i = 0; i < list->count; i++)
        push(array, json_integer(strtol(list->items[i], NULL, 10)));
    return array;
}

/* A link of the host's can hold any bytes, and JSON cannot. */
static json_t *mounts_as_json(const struct mounts *mounts) {
    json_t *array = json_array();
    for (const struct mount *m = mounts->items; m < mounts->items + mounts->count; m++) {
        const char *source = shown_source(m) ? harmless(format("%s", m->source)) : NULL;
        push(array,
            json_pack("{s:s, s:s, s:s?}", "kind", MOUNT_NAMES[m->kind], "path", m->path, "source",
                source));
    }
    return array;
}

static json_t *host_as_json(const struct host *host) {
    json_t *port = host->port == ANY_PORT ? json_null() : json_integer(host->port);
    return json_pack("{s:s, s:o}", "name", host->name, "port", port);
}

/* Returns the object, with the members that the relay acts on added. */
static json_t *with_hosts(json_t *object, const struct hosts *hosts) {
    json_t *items = json_array(), *listens = json_array();
    for (size_t i = 0; i < hosts->count; i++)
        push(items, host_as_json(&hosts->items[i]));
    for (size_t i = 0; i < hosts->listen_count; i++)
        push(listens, json_integer(hosts->listens[i]));
    json_t *proxy = hosts->proxy.name[0] ? host_as_json(&hosts->proxy) : json_null();
    json_t *members =
        json_pack("{s:o, s:o, s:o}", "hosts", items, "proxy", proxy, "listen", listens);
    must(json_object_update_new(object, members) == 0, "write JSON");
    return object;
}

static json_t *limits_as_json(const long limits[], bool has_cgroup) {
    json_t *object = json_object();
    for (enum limit limit = 0; limit < LIMIT_COUNT; limit++) {
        json_t *value = limits[limit] ? json_integer(limits[limit]) : json_null();
        json_t *entry =
            json_pack("{s:o, s:s}", "value", value, "held_by", mechanism(limit, has_cgroup));
        must(json_object_set_new(object, LIMITS[limit].key, entry) == 0, "write JSON");
    }
    return object;
}

static json_t *plan_as_json(const struct plan *plan, const struct brief *brief) {
    const struct request *request = &plan->request;
    struct list variables = plugin_variables(request, brief);
    for (size_t i = 0; i < variables.count; i++)
        variables.items[i] = name_of(variables.items[i]);
    return json_pack("{s:s, s:s, s:s, s:I, s:b, s:o, s:o, s:s?, s:o, s:o}", "profile",
        request->profile.name, "plugin", request->plugin, "instance", request->instance, "uid",
        (json_int_t)request->profile.uid, "own_network", !plan->shares_network, "mounts",
        mounts_as_json(&plan->mounts), "env", list_as_json(&variables), "command", brief->command,
        "args", list_as_json(&brief->arguments), "limits",
        limits_as_json(brief->limits, request->has_cgroup));
}

/* Where each setting stands, for a program that edits the file. */
static json_t *settings_as_json(const struct manifest *manifest) {
    json_t *array = json_array();
    for (struct setting at = before_first_setting(manifest); next_setting(&at);) {
        const char *value = same(at.key, "env") ? name_of(read_variable(&at)) : at.value;
        push(array, json_pack("{s:i, s:s, s:s}", "line", at.line, "key", at.key, "value", value));
    }
    return array;
}

static json_t *manifest_as_json(const struct brief *brief) {
    const struct manifest *manifest = &brief->manifest;
    struct list set = {0};
    for (size_t i = 0; i < brief->variables.count; i++)
        if (strchr(brief->variables.items[i], '='))
            append(&set, name_of(brief->variables.items[i]));
    struct list blocked = blocked_variables(manifest);
    return json_pack("{s:o, s:s?, s:o, s:o, s:o, s:o, s:b, s:o, s:o, s:o, s:o, s:o, s:o}",
        "profiles", list_as_json(&brief->profiles), "command", brief->command, "args",
        list_as_json(&brief->arguments), "passed_env", list_as_json(&manifest->passed_names),
        "blocked_env", list_as_json(&blocked), "set_env", list_as_json(&set), "state",
        manifest->keeps_state, "workspaces", mounts_as_json(&brief->binds), "shares",
        mounts_as_json(&brief->shares), "protect", mounts_as_json(&brief->protected), "callers",
        numbers_as_json(&brief->callers), "scratch", mounts_as_json(&brief->scratch), "settings",
        settings_as_json(manifest));
}

static void print_json(const json_t *json) {
    must(json && json_dumpf(json, stdout, JSON_INDENT(2)) == 0, "write JSON");
    putchar('\n');
}

/* ---- The two ways in ---- */

/* The supervisor speaks once its own checks have passed, over the socket that is our stderr. */
static void print_plan(void) {
    static struct plan plan;
    static struct brief brief;
    hear_from_supervisor(&plan, &brief);
    make_plan(&plan);
    plan_additions(&plan, &brief);
    const struct hosts *hosts = read_hosts(&plan.manifest, &plan.request.profile);
    if (plan.request.json)
        print_json(with_hosts(plan_as_json(&plan, &brief), hosts));
    else
        print_text(&plan, &brief, hosts);
}

static void print_manifest(const char *path) {
    static char text[MAX_MANIFEST + 2];
    static struct brief brief;
    struct stat file;
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    if (fd < 0 || fstat(fd, &file) != 0 || !S_ISREG(file.st_mode))
        refuse("cannot read %s; make it a plain file of root's, and use sudo", path);
    ssize_t size = read(fd, text, MAX_MANIFEST + 1);
    must(size >= 0, "read the manifest");
    close(fd);
    parse_manifest(&brief.manifest, path, text, size);
    read_permissions(&brief);
    read_own_settings(&brief);
    print_json(with_hosts(manifest_as_json(&brief), read_hosts(&brief.manifest, NULL)));
}

/* A refusal ends the process, so each file has one of its own. */
static void print_each(char *const paths[]) {
    must(dup2(STDOUT_FILENO, STDERR_FILENO) >= 0, "print the plan");
    for (; *paths; paths++) {
        pid_t reader = fork();
        if (reader == 0) {
            print_manifest(*paths);
            return;
        }
        must(reader > 0 && waitpid(reader, NULL, 0) == reader, "read a manifest");
        must(write(STDOUT_FILENO, "", 1) == 1, "print the plan");
    }
}

int main(int argc, char *argv[]) {
    if (argc == 2 && same(argv[1], "--from-supervisor"))
        print_plan();
    else if (argc == 3 && same(argv[1], "--manifest"))
        print_manifest(argv[2]);
    else if (argc >= 2 && same(argv[1], "--each"))
        print_each(argv + 2);
    else
        refuse("usage: plan --manifest FILE; for a whole plan, use mcp-launcher --dry-run");
    must(fflush(stdout) == 0 && !ferror(stdout), "print the plan");
    return 0;
}
