/* Tells mcp-admin what a manifest means, so that nothing but the builder's parser has to read one.
 * It takes no part in a launch, and never prints the value of a variable.
 *
 *   plan --manifest FILE     says, in JSON, what that file asks for under any profile
 *   plan --each FILE...      the same or the refusal for each, on stdout, with a NUL after it */
#include "helpers/jail/json.h"
#include "helpers/jail/variables.h"
#include <sys/wait.h>

static json_t *numbers_as_json(const struct list *list) {
    json_t *array = json_array();
    for (size_t i = 0; i < list->count; i++)
        push(array, json_integer(strtol(list->items[i], NULL, 10)));
    return array;
}

static json_t *paths_as_json(const struct mounts *mounts) {
    json_t *array = json_array();
    for (size_t i = 0; i < mounts->count; i++)
        push(array, json_string(mounts->items[i].path));
    return array;
}

static json_t *shares_as_json(const struct mounts *shares, bool per_instance) {
    static struct mounts chosen;
    chosen.count = 0;
    for (size_t i = 0; i < shares->count; i++)
        if (shares->items[i].is_per_instance == per_instance)
            add_mount(&chosen, shares->items[i]);
    return mounts_as_json(&chosen);
}

/* Where each setting stands, for a program that edits the file. */
static json_t *settings_as_json(const struct manifest *manifest) {
    json_t *array = json_array();
    for (size_t i = 0; i < manifest->setting_count; i++) {
        const struct setting *at = &manifest->settings[i];
        const char *value = same(at->key, "env") ? name_of(at->value) : at->value;
        push(array, json_pack("{s:i, s:s, s:s}", "line", at->line, "key", at->key, "value", value));
    }
    return array;
}

static json_t *manifest_as_json(const struct manifest *manifest) {
    struct list passed = {0}, blocked = {0}, set = {0};
    for (size_t i = 0; i < manifest->variables.count; i++) {
        const char *name = name_of(manifest->variables.items[i]);
        bool has_value = value_of(manifest->variables.items[i], name) != NULL;
        append(has_value ? &set : &passed, name);
        if (!has_value && is_blocked(name))
            append(&blocked, name);
    }
    return json_pack(
        "{s:o, s:s?, s:o, s:o, s:o, s:o, s:b, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o}",
        "profiles", list_as_json(&manifest->profiles), "command", manifest->command, "args",
        list_as_json(&manifest->arguments), "passed_env", list_as_json(&passed), "blocked_env",
        list_as_json(&blocked), "set_env", list_as_json(&set), "state", manifest->keeps_state,
        "workspaces", mounts_as_json(&manifest->binds), "shares",
        shares_as_json(&manifest->shares, false), "instance_shares",
        shares_as_json(&manifest->shares, true), "projects", mounts_as_json(&manifest->trees),
        "protect", mounts_as_json(&manifest->protected), "protect_in_project",
        paths_as_json(&manifest->protected_names), "callers", numbers_as_json(&manifest->callers),
        "scratch", mounts_as_json(&manifest->scratch), "settings", settings_as_json(manifest));
}

static void print_manifest(const char *path) {
    static char text[MAX_MANIFEST + 2];
    static struct manifest manifest;
    struct stat file;
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    if (fd < 0 || fstat(fd, &file) != 0 || !S_ISREG(file.st_mode))
        refuse(
            "bad-manifest", "cannot read %s; make it a plain file of root's, and use sudo", path);
    ssize_t size = read(fd, text, MAX_MANIFEST + 1);
    must(size >= 0, "read the manifest");
    close(fd);
    parse_manifest(&manifest, path, text, size);
    take_grants(&manifest);
    take_network(&manifest);
    print_with_hosts(manifest_as_json(&manifest), &manifest.hosts);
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
    if (argc == 3 && same(argv[1], "--manifest"))
        print_manifest(argv[2]);
    else if (argc >= 2 && same(argv[1], "--each"))
        print_each(argv + 2);
    else
        refuse(
            "usage", "usage: plan --manifest FILE; for a whole plan, use mcp-launcher --dry-run");
    must(fflush(stdout) == 0 && !ferror(stdout), "print the plan");
    return 0;
}
