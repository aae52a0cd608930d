#include "json.h"
#include "lib/harmless.h"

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
    [MOUNT_PROTECTED] = "ro-bind",
    [MOUNT_PINNED] = "bind",
    [MOUNT_HOME_LINK] = "symlink",
};

const char *kind_name(const struct mount *mount) {
    return MOUNT_NAMES[mount->kind];
}

const char *printable(const char *path) {
    return path ? harmless(format("%s", path)) : NULL;
}

const char *shown_source(const struct mount *mount) {
    bool is_file = mount->kind == MOUNT_COPY || mount->kind == MOUNT_TEXT;
    return is_file ? NULL : printable(mount->source);
}

void push(json_t *array, json_t *value) {
    must(json_array_append_new(array, value) == 0, "write JSON");
}

json_t *list_as_json(const struct list *list) {
    json_t *array = json_array();
    for (size_t i = 0; i < list->count; i++)
        push(array, json_string(list->items[i]));
    return array;
}

json_t *mounts_as_json(const struct mounts *mounts) {
    json_t *array = json_array();
    for (const struct mount *m = mounts->items; m < mounts->items + mounts->count; m++)
        push(array,
            json_pack("{s:s, s:s, s:s?}", "kind", kind_name(m), "path", printable(m->path),
                "source", shown_source(m)));
    return array;
}

void print_json(const json_t *value) {
    must(json_dumpf(value, stdout, JSON_INDENT(2)) == 0, "write JSON");
    putchar('\n');
}

static json_t *host_as_json(const struct host *host) {
    json_t *port = host->port == ANY_PORT ? json_null() : json_integer(host->port);
    return json_pack("{s:s, s:o}", "name", host->name, "port", port);
}

void print_with_hosts(json_t *object, const struct hosts *hosts) {
    json_t *items = json_array(), *listens = json_array();
    for (size_t i = 0; i < hosts->count; i++)
        push(items, host_as_json(&hosts->items[i]));
    for (size_t i = 0; i < hosts->listen_count; i++)
        push(listens, json_integer(hosts->listens[i]));
    json_t *proxy = hosts->proxy.name[0] ? host_as_json(&hosts->proxy) : json_null();
    json_t *members =
        json_pack("{s:o, s:o, s:o}", "hosts", items, "proxy", proxy, "listen", listens);
    must(json_object_update_new(object, members) == 0, "write JSON");
    print_json(object);
}
