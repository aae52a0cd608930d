/* The values of a manifest that the launcher leaves to its helpers. */
#include "helpers.h"

static const char *const COMMANDS[] = {"node", "npx", "python", "python3", "uvx", "/app/*", NULL};

static const long HIGHEST_UID = 4294967294;

static struct list split_words(char *text) {
    struct list words = {0};
    for (char *word = strtok(text, " \t,"); word; word = strtok(NULL, " \t,"))
        append(&words, word);
    return words;
}

static void read_profiles(struct brief *brief, const struct setting *at) {
    struct list names = split_words(lower_case(at->value));
    if (names.count == 0)
        refuse("%s: profiles is empty; name one, or drop the line to allow any", at->place);
    for (size_t i = 0; i < names.count; i++)
        if (!find_profile(names.items[i]))
            refuse("%s: %.200s is no profile; use disconnected, local or external", at->place,
                names.items[i]);
    brief->profiles = names;
    brief->profiles_place = at->place;
}

static void read_callers(struct list *callers, const struct setting *at) {
    struct list words = split_words(at->value);
    if (words.count == 0)
        refuse(
            "%s: callers is empty; give uids, or drop the line to allow every member", at->place);
    for (size_t i = 0; i < words.count; i++)
        append(callers, format("%ld", read_number(at, words.items[i], 0, HIGHEST_UID)));
}

void read_permissions(struct brief *brief) {
    for (struct setting at = before_first_setting(&brief->manifest); next_setting(&at);)
        if (same(at.key, "profiles"))
            read_profiles(brief, &at);
        else if (same(at.key, "callers"))
            read_callers(&brief->callers, &at);
}

static const char *read_command(const struct setting *at) {
    if (!matches(at->value, COMMANDS, 0))
        refuse("%s: command is not allowed; use node, npx, python, python3, uvx or /app/..., then "
               "arg lines",
            at->place);
    return at->value[0] == '/' ? plain_path(at, at->value) : at->value;
}

/* In `NAME = value` the spaces are for the eye. In `NAME= value` the space is part of the value. */
static const char *without_spaces_around_sign(const char *text) {
    size_t length = strcspn(text, " \t=");
    const char *sign = text + length + strspn(text + length, " \t");
    if (sign == text + length || *sign != '=')
        return text;
    const char *value = sign + 1;
    while (*value == ' ' || *value == '\t' || strncmp(value, u8"\u00a0", 2) == 0)
        value += *value == ' ' || *value == '\t' ? 1 : 2;
    return format("%.*s=%s", (int)length, text, value);
}

const char *read_variable(const struct setting *at) {
    static const char *const bad_names[] = {"", "[0-9]*", "*[!A-Za-z0-9_]*", NULL};
    const char *variable = without_spaces_around_sign(at->value);
    if (matches(name_of(variable), bad_names, 0))
        refuse("%s: env has a bad name; write NAME or NAME=value, with letters, digits and _ in "
               "the name",
            at->place);
    return variable;
}

static void read_scratch(struct mounts *scratch, const struct setting *at) {
    const char *path = plain_path(at, at->value);
    if (!within(path, "/app") || same(path, "/app"))
        refuse("%s: %.200s is not below /app; name a folder of the plugin's own", at->place, path);
    for (size_t i = 0; i < scratch->count; i++)
        if (overlap(path, scratch->items[i].path))
            refuse("%s: %.200s overlaps an earlier scratch folder; drop one", at->place, path);
    add_mount(scratch, (struct mount){MOUNT_TMPFS, .path = path, .place = at->place});
}

/* HOST or HOST:JAIL. */
static struct mount read_workspace(struct setting at, enum mount_kind kind) {
    const char *host = plain_path(&at, strsep(&at.value, ":"));
    const char *jail = at.value ? plain_path(&at, at.value) : host;
    return (struct mount){kind, .path = jail, .source = host, .place = at.place};
}

static void protect_once(struct mounts *protected, const char *path, const char *place) {
    for (size_t i = 0; i < protected->count; i++)
        if (same(path, protected->items[i].path))
            return;
    add_mount(protected, (struct mount){MOUNT_RO_WORKSPACE, .path = path, .place = place});
}

/* Only a direct child, as the plugin could rename any folder in between. If the workspace is
 * mounted at several places, the folder is protected at each. */
static void read_protected(struct brief *brief, const struct setting *at) {
    const struct mounts *all = &brief->workspaces;
    const char *path = plain_path(at, at->value), *name = strrchr(path, '/');
    const struct mount *parent = NULL;
    for (size_t i = 0; i < all->count; i++)
        if (same(path, format("%s%s", all->items[i].path, name)))
            parent = &all->items[i];
    if (!parent)
        refuse("%s: %.200s is not directly in a workspace; give its path in the jail", at->place,
            path);
    for (size_t i = 0; i < all->count; i++)
        if (same(all->items[i].source, parent->source))
            protect_once(&brief->protected, format("%s%s", all->items[i].path, name), at->place);
}

/* It is on the PATH. The supervisor also sees that only root can change what is mounted there. */
static void check_runtimes(const struct mounts *workspaces) {
    for (const struct mount *one = workspaces->items; one < workspaces->items + workspaces->count;
         one++)
        if (within(one->path, JAIL_RUNTIME) && one->kind != MOUNT_RO_WORKSPACE)
            refuse("%s: only a read-only mount may be there, so this is no runtime; use ro-bind",
                one->place);
}

void read_own_settings(struct brief *brief) {
    const char *place_of_arg = NULL;
    for (struct setting at = before_first_setting(&brief->manifest); next_setting(&at);) {
        if (same(at.key, "arg") && !place_of_arg)
            place_of_arg = at.place;
        if (same(at.key, "command"))
            brief->command = read_command(&at);
        else if (same(at.key, "arg"))
            append(&brief->arguments, at.value);
        else if (same(at.key, "scratch"))
            read_scratch(&brief->scratch, &at);
        else if (same(at.key, "bind"))
            add_mount(&brief->binds, read_workspace(at, MOUNT_WORKSPACE));
        else if (same(at.key, "ro-bind"))
            add_mount(&brief->binds, read_workspace(at, MOUNT_RO_WORKSPACE));
        else if (same(at.key, "socket"))
            add_mount(&brief->binds, read_workspace(at, MOUNT_SOCKET));
        else if (same(at.key, "share"))
            add_mount(&brief->shares, read_workspace(at, MOUNT_WORKSPACE));
        else if (same(at.key, "ro-share"))
            add_mount(&brief->shares, read_workspace(at, MOUNT_RO_WORKSPACE));
        else if (same(at.key, "env"))
            append(&brief->variables, read_variable(&at));
    }
    for (size_t i = 0; i < brief->binds.count; i++)
        add_mount(&brief->workspaces, brief->binds.items[i]);
    for (size_t i = 0; i < brief->shares.count; i++)
        add_mount(&brief->workspaces, brief->shares.items[i]);
    for (struct setting at = before_first_setting(&brief->manifest); next_setting(&at);)
        if (same(at.key, "protect"))
            read_protected(brief, &at);
    check_runtimes(&brief->workspaces);
    if (place_of_arg && !brief->command)
        refuse("%s: arg needs a command; add one", place_of_arg);
    read_limits(brief->limits, &brief->manifest);
}
