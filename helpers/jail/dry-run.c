#include "dry-run.h"
#include "json.h"
#include "messages.h"

#define NEEDS_CGROUP "needs cgroup v2"

/* What enforces each limit, and what does so instead in a cgroup. */
static const struct {
    const char *held_by, *cgroup_file;
} MECHANISMS[LIMIT_COUNT] = {
    [MEMORY_MB] = {"supervisor", "memory.max"},
    [PROCESSES] = {"RLIMIT_NPROC", "pids.max"},
    [OPEN_FILES] = {"RLIMIT_NOFILE", NULL},
    [FILE_SIZE_MB] = {"RLIMIT_FSIZE", NULL},
    [TMP_MB] = {"tmpfs", NULL},
    [CPU_SECONDS] = {"RLIMIT_CPU", NULL},
    [TIMEOUT_SECONDS] = {"supervisor", NULL},
    [NICE] = {"setpriority", NULL},
    [CPU_PERCENT] = {NEEDS_CGROUP, "cpu.max"},
    [IO_READ_MBPS] = {NEEDS_CGROUP, "io.max"},
    [IO_WRITE_MBPS] = {NEEDS_CGROUP, "io.max"},
    [LOG_LINES] = {"logger", NULL},
    [LOG_LINE_BYTES] = {"logger", NULL},
    [STATE_MB] = {"supervisor", NULL},
};

static const char *mechanism(const struct plan *plan, enum limit limit) {
    const char *cgroup_file = MECHANISMS[limit].cgroup_file;
    return plan->request.has_cgroup && cgroup_file ? cgroup_file : MECHANISMS[limit].held_by;
}

static void print_mount(const struct mount *mount) {
    if (shown_source(mount))
        printf("mount %s (%s %s)\n", printable(mount->path), kind_name(mount), shown_source(mount));
    else
        printf("mount %s (%s)\n", printable(mount->path), kind_name(mount));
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

static void print_text(const struct plan *plan) {
    const struct request *request = &plan->request;
    const struct manifest *manifest = &plan->manifest;
    printf("uid %u (mcp-%s)\n", request->profile.uid, request->profile.name);
    printf("hostname mcp-%s\n", request->instance);
    if (!plan->shares_network)
        puts("network its own");
    if (plan->project)
        printf("project %s\n", printable(plan->project));
    for (size_t i = 0; i < plan->mounts.count; i++)
        print_mount(&plan->mounts.items[i]);
    print_hosts(&manifest->hosts);
    for (size_t i = 0; i < plan->variables.count; i++)
        printf("env %s\n", name_of(plan->variables.items[i]));
    if (manifest->command)
        printf("command %s\n", manifest->command);
    for (size_t i = 0; i < manifest->arguments.count; i++)
        printf("arg %s\n", manifest->arguments.items[i]);
    for (enum limit limit = 0; limit < LIMIT_COUNT; limit++) {
        long value = manifest->limits[limit].value;
        printf("limit %s %s (%s)\n", manifest->limits[limit].key,
            value ? format("%ld", value) : "none", mechanism(plan, limit));
    }
}

static json_t *limits_as_json(const struct plan *plan) {
    json_t *object = json_object();
    for (enum limit limit = 0; limit < LIMIT_COUNT; limit++) {
        const struct limit_setting *setting = &plan->manifest.limits[limit];
        json_t *value = setting->value ? json_integer(setting->value) : json_null();
        json_t *entry = json_pack("{s:o, s:s}", "value", value, "held_by", mechanism(plan, limit));
        must(json_object_set_new(object, setting->key, entry) == 0, "write JSON");
    }
    return object;
}

static json_t *plan_as_json(const struct plan *plan) {
    const struct request *request = &plan->request;
    json_t *names = json_array();
    for (size_t i = 0; i < plan->variables.count; i++)
        push(names, json_string(name_of(plan->variables.items[i])));
    return json_pack("{s:s, s:s, s:s, s:I, s:b, s:s?, s:o, s:o, s:s?, s:o, s:o}", "profile",
        request->profile.name, "plugin", request->plugin, "instance", request->instance, "uid",
        (json_int_t)request->profile.uid, "own_network", !plan->shares_network, "project",
        printable(plan->project), "mounts", mounts_as_json(&plan->mounts), "env", names, "command",
        plan->manifest.command, "args", list_as_json(&plan->manifest.arguments), "limits",
        limits_as_json(plan));
}

void print_dry_run(const struct plan *plan) {
    wait_for_supervisor();
    if (plan->request.json)
        print_with_hosts(plan_as_json(plan), &plan->manifest.hosts);
    else
        print_text(plan);
    must(fflush(stdout) == 0 && !ferror(stdout), "print the plan");
    exit(0);
}
