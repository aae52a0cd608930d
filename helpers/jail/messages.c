#include "messages.h"
#include "landlock.h"
#include "lib/relay-config.h"
#include "lib/start-up.h"
#include "store.h"
#include "variables.h"
#include <sys/mman.h>

int memory_file(const void *bytes, size_t size) {
    int fd = memfd_create(PROGRAM, 0);
    must(fd >= 0, "make a file in memory");
    must(pwrite(fd, bytes, size, 0) == (ssize_t)size, "write a file in memory");
    return fd;
}

/* The helper for these has the caller's uid, and none runs as root. */
static size_t inbound_ports(const struct plan *plan) {
    return plan->request.caller_uid == 0 ? 0 : plan->manifest.hosts.listen_count;
}

/* ---- The supervisor ---- */

void name_host_folders(const struct plan *plan) {
    const struct manifest *manifest = &plan->manifest;
    struct list folders = {0};
    for (size_t i = 0; i < manifest->workspaces.count; i++)
        append(&folders, manifest->workspaces.items[i].source);
    if (manifest->trees.count > 0)
        append(&folders, plan->request.working_folder);
    must(write_message(dup(plan->handles.config[SANDBOX_END]), folders_as_message(&folders)),
        "reach the supervisor");
}

/* Landlock lets nothing be written below /usr or /app, but it cannot take a place out of /tmp, nor
 * tell two mounts of one folder apart. */
static void list_work_on(struct list lists[], const struct mount *mount) {
    if (is_workspace(mount) && mount->kind != MOUNT_WORKSPACE)
        append(&lists[READ_ONLY_PATHS], path_for_bwrap(mount));
    if (mount->landing) {
        append(&lists[MOVED_FROM], mount->landing);
        append(&lists[MOVED_TO], mount->path);
    }
    if (mount->kind == MOUNT_PINNED || mount->kind == MOUNT_PROTECTED) {
        append(&lists[PINNED_PATHS], mount->path);
        append(&lists[PINNED_INODES], format("%ju", (uintmax_t)mount->inode));
        append(&lists[PINNED_LINES], mount->place);
    }
    if (mount->kind == MOUNT_PROTECTED)
        append(&lists[PROTECTED_PATHS], mount->path);
    if (mount->kind == MOUNT_HOME_LINK) {
        append(&lists[HOME_LINKS], mount->path);
        append(&lists[HOME_LINK_TARGETS], mount->source);
    }
}

static void list_mounts(struct supervisor_config *config, const struct plan *plan) {
    if (plan->landlock < STOPS_TRUNCATION)
        append(&config->lists[READ_ONLY_PATHS], "/usr");
    for (size_t i = 0; i < plan->mounts.count; i++)
        list_work_on(config->lists, &plan->mounts.items[i]);
    /* A later mount on a workspace would also cover the folders that are protected in it. */
    bool protects = config->lists[PROTECTED_PATHS].count > 0;
    config->bars_later_mounts = plan->landlock < STOPS_TRUNCATION || protects;
}

static void list_folders(struct list lists[], const struct manifest *manifest) {
    append_all(&lists[CAPPED_FOLDERS], (const char *[]){"/tmp", "/dev/shm", NULL});
    if (!manifest->keeps_state)
        append(&lists[CAPPED_FOLDERS], JAIL_HOME);
    for (size_t i = 0; i < manifest->scratch.count; i++)
        append(&lists[CAPPED_FOLDERS], manifest->scratch.items[i].path);
}

void tell_supervisor(const struct plan *plan) {
    const struct manifest *manifest = &plan->manifest;
    struct supervisor_config config = {
        .tasks_in_jail = manifest->command ? 2 : 1, /* pid 1, and a command's parent */
        .tasks_outside = 1,                         /* bwrap */
        .has_relay = manifest->network_line != NULL,
        .has_project = plan->project != NULL,
        .keeps_home = manifest->keeps_state,
        .home_size = plan->home_size,
    };
    if (config.has_relay)
        config.tasks_outside += relay_tasks(&manifest->hosts);
    memcpy(config.limits, manifest->limits, sizeof config.limits);
    snprintf(config.version, sizeof config.version, "%s", version_of(plan->files));
    snprintf(config.files, sizeof config.files, "%s", plan->files);
    snprintf(config.working_folder, sizeof config.working_folder, "%s",
        path_from("", working_folder(plan)));
    append(&config.lists[MANIFEST_TEXT], manifest->text);
    list_folders(config.lists, manifest);
    list_mounts(&config, plan);
    for (size_t i = 0; i < inbound_ports(plan); i++)
        append(&config.lists[INBOUND_PORTS], format("%hu", manifest->hosts.listens[i]));
    must(write_message(plan->handles.config[SANDBOX_END], as_message(&config)),
        "reach the supervisor");
}

void wait_for_supervisor(void) {
    char word = READY;
    must(write(STDERR_FILENO, &word, 1) == 1, "reach the supervisor");
    must(read(STDERR_FILENO, &word, 1) == 1 && word == GO, "hear the supervisor");
}

/* ---- The loader. bwrap only passes the descriptor on, and so never sees the command. ---- */

/* A second longer than the supervisor allows, so that pid 1 acts only if that cannot. */
static unsigned seconds_to_live(long timeout) {
    return timeout ? timeout + GRACE_MS / 1000 + 1 : 0;
}

/* The later value stands, in the place of the first. */
static struct list one_of_each_name(struct list variables) {
    struct list kept = {0};
    for (size_t i = 0; i < variables.count; i++) {
        const char *name = name_of(variables.items[i]);
        size_t place = 0;
        while (place < kept.count && !value_of(kept.items[place], name))
            place++;
        if (place == kept.count)
            append(&kept, variables.items[i]);
        else
            kept.items[place] = variables.items[i];
    }
    return kept;
}

int loader_config_file(const struct plan *plan) {
    const struct manifest *manifest = &plan->manifest;
    struct loader_config config = {
        .log = plan->handles.log[SANDBOX_END],
        .launcher = plan->handles.launcher,
        .watches_rules = !manifest->network_line, /* the jail's own network has no rules */
        .seconds_to_live = seconds_to_live(manifest->limits[TIMEOUT_SECONDS].value),
    };
    choose_landlock(&config, plan);
    struct list folder = {0}, command = {0};
    append(&folder, working_folder(plan));
    if (manifest->command)
        append(&command, manifest->command);
    for (size_t i = 0; i < manifest->arguments.count; i++)
        append(&command, manifest->arguments.items[i]);
    struct list lists[] = {
        one_of_each_name(plan->variables), writable_places(plan), folder, command};

    int fd = memory_file("", 0);
    must(write_message(dup(fd), (struct message){&config, sizeof config, lists, COUNT(lists)}),
        "write a file in memory");
    must(lseek(fd, 0, SEEK_SET) == 0, "write a file in memory");
    return fd;
}

/* ---- The relay ---- */

int relay_config_file(const struct plan *plan) {
    static struct relay_config config;
    const struct hosts *hosts = &plan->manifest.hosts;
    config.request = plan->request;
    config.has_inbound = inbound_ports(plan) > 0;
    memcpy(&config.hosts, hosts, bytes_in_use(hosts));
    return memory_file(&config, offsetof(struct relay_config, hosts) + bytes_in_use(hosts));
}
