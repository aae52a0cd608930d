/* The one reader of manifests: text becomes typed values. Read KEYS first.
 * A value may be a secret, so a refusal repeats only keys and paths. */
#include "launcher.h"
#include <ctype.h>

static _Noreturn void reject(const struct setting *at, const char *subject, const char *fault) {
    refuse("%s: %.200s %s", at->place, subject, fault);
}

/* ---- Lines ---- */

static char *trim(char *text) {
    char *end = text + strlen(text);
    while (end > text && strchr(" \t\r", end[-1]))
        end--;
    *end = '\0';
    return text + strspn(text, " \t");
}

/* Web pages and word processors put these where a space, or nothing, was meant. */
static void make_spaces_plain(char *text, size_t length) {
    static const char *const odd[] = {u8"\u00a0", u8"\u202f", u8"\u200b", u8"\ufeff", u8"\u3000"};
    for (size_t i = 0; i < COUNT(odd); i++)
        for (char *at; (at = memmem(text, length, odd[i], strlen(odd[i])));)
            memset(at, ' ', strlen(odd[i]));
}

static char *lower_case(char *text) {
    for (char *letter = text; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return text;
}

/* A line is `key = value`, or `key := value` to take quotes and # signs as text. */
static void split_line(struct setting *at, char *line) {
    /* People mean two things by quotes and by a trailing comment, so neither is guessed. These
     * match "a", A="b", #a and a #b. */
    static const char *const unclear[] = {
        "[\"']*[\"']", "*[= ][\"']*[\"']", "#*", "*[ \t]#*", NULL};
    if (!same(line, harmless(format("%s", line))))
        reject(at, "line", "has a stray byte; save it as UTF-8");
    char *sign = line + strcspn(line, ":=");
    at->verbatim = strncmp(sign, ":=", 2) == 0;
    if (!at->verbatim && *sign != '=')
        reject(at, "line", "is no setting; write key = value");
    char *value = sign + (at->verbatim ? 2 : 1);
    *sign = '\0';
    at->key = lower_case(trim(line));
    /* Free text stays as it is: an argument, a path from its first /, a variable from its =. */
    if (!same(at->key, "arg"))
        make_spaces_plain(value, strcspn(value, "=/"));
    at->value = trim(value);
    if (!at->verbatim && matches(at->value, unclear, 0))
        reject(at, "value",
            "has quotes or a '#'; remove them, or write ':=' for '=' to keep them as text");
}

struct setting before_first_setting(const struct manifest *manifest) {
    return (struct setting){.path = manifest->path, .rest = format("%s", manifest->text)};
}

/* False at the end of the text. */
bool next_setting(struct setting *at) {
    while (at->rest) {
        at->place = format("%s:%d", at->path, ++at->line);
        char *line = strsep(&at->rest, "\n");
        make_spaces_plain(line, strcspn(line, "=")); /* a byte order mark too */
        line = trim(line);
        /* To an editor a lone CR ends a line, so it must not hide a key in a comment. */
        bool is_comment = line[0] == '#' && !strchr(line, '\r');
        if (line[0] != '\0' && !is_comment) {
            split_line(at, line);
            return true;
        }
    }
    return false;
}

/* ---- Keys ---- */

void add_mount(struct mounts *mounts, struct mount mount) {
    if (mounts->count == MAX_MOUNTS)
        refuse("too many mounts; shorten the manifest");
    mounts->items[mounts->count++] = mount;
}

/* One spelling for each path, so that paths can be compared as text. */
const char *plain_path(const struct setting *at, char *path) {
    static const char *const odd[] = {"*//*", "*/./*", "*/../*", "*:*", NULL};
    size_t length = strlen(path);
    if (length > 1 && path[length - 1] == '/')
        path[length - 1] = '\0';
    const char *with_slash = format("%s/", path); /* so that the last step is like the others */
    if (path[0] != '/' || same(path, "/") || matches(with_slash, odd, 0))
        reject(at, format("'%s'", path),
            "is not a plain path; give it in full, below /, without '.', '..' or ':'");
    return path;
}

static void take_profiles(struct manifest *manifest, struct setting *at) {
    for (char *name = strtok(lower_case(at->value), " \t,"); name; name = strtok(NULL, " \t,")) {
        if (!find_profile(name))
            reject(at, name, "is no profile; use disconnected, local or external");
        append(&manifest->profiles, name);
    }
    if (manifest->profiles.count == 0)
        reject(at, "profiles", "is empty; name one, or drop the line to allow any");
    manifest->profiles_place = at->place;
}

/* Only a bare name asks for the caller's variable. */
static void take_env(struct manifest *manifest, struct setting *at) {
    if (!strchr(at->value, '='))
        append(&manifest->passed_names, at->value);
}

static void take_state(struct manifest *manifest, struct setting *at) {
    static const char *const yes[] = {"yes", "true", "on", "1", NULL};
    static const char *const no[] = {"no", "false", "off", "0", NULL};
    manifest->keeps_state = matches(lower_case(at->value), yes, 0);
    if (!manifest->keeps_state && !matches(at->value, no, 0))
        reject(at, "state", "is unclear; write yes or no");
}

/* HOST or HOST:JAIL. Whether it may be mounted is for plan.c to say. */
static struct mount read_workspace(struct setting *at, enum mount_kind kind) {
    const char *host = plain_path(at, strsep(&at->value, ":"));
    const char *jail = at->value ? plain_path(at, at->value) : host;
    return (struct mount){kind, .path = jail, .source = host, .place = at->place};
}

long read_number(const struct setting *at, long least, long most) {
    char *end;
    long number = strtol(at->value, &end, 10);
    bool is_number = end != at->value && *end == '\0';
    if (!is_number || number < least || number > most)
        reject(
            at, at->key, format("has a bad number; use digits only, from %ld to %ld", least, most));
    return number;
}

static void take_tmp_mb(struct manifest *manifest, struct setting *at) {
    manifest->tmp_mb = read_number(at, 1, LOTS);
}

/* A value that only a helper acts on is checked by that helper, before the plugin
 * may start: see helpers/brief.c. */
static const struct key {
    const char *name;
    enum { KEY_OWN_RULE, KEY_WORKSPACE, KEY_FOR_RELAY, KEY_FOR_OUTFITTER, KEY_FOR_SUPERVISOR } kind;
    bool repeats;
    void (*take)(struct manifest *manifest, struct setting *at);
    enum mount_kind mount;
} KEYS[] = {
    {"profiles", .kind = KEY_OWN_RULE, .take = take_profiles},
    {"state", .kind = KEY_OWN_RULE, .take = take_state},
    {"tmp-mb", .kind = KEY_OWN_RULE, .take = take_tmp_mb},
    {"env", .kind = KEY_OWN_RULE, .take = take_env, .repeats = true},
    {"bind", .kind = KEY_WORKSPACE, .mount = MOUNT_WORKSPACE, .repeats = true},
    {"ro-bind", .kind = KEY_WORKSPACE, .mount = MOUNT_RO_WORKSPACE, .repeats = true},
    {"socket", .kind = KEY_WORKSPACE, .mount = MOUNT_SOCKET, .repeats = true},
    {"host", .kind = KEY_FOR_RELAY, .repeats = true},
    {"scratch", .kind = KEY_FOR_OUTFITTER, .repeats = true},
    {"command", .kind = KEY_FOR_OUTFITTER},
    {"arg", .kind = KEY_FOR_SUPERVISOR, .repeats = true},
};

static struct key find_key(const struct setting *at) {
    for (size_t i = 0; i < COUNT(KEYS); i++)
        if (same(at->key, KEYS[i].name))
            return KEYS[i];
    if (matches(at->key, LIMIT_KEYS, 0))
        return (struct key){at->key, .kind = KEY_FOR_SUPERVISOR};
    /* With nothing but = signs after it, the "key" may be the tail of a wrapped base64 secret. */
    bool may_be_secret = at->value[strspn(at->value, "=")] == '\0';
    refuse(
        "%s: unknown key '%.24s'; see mcp-manifest(5)", at->place, may_be_secret ? "..." : at->key);
}

static void take_setting(struct manifest *manifest, struct key key, struct setting *at) {
    if (key.kind == KEY_OWN_RULE)
        key.take(manifest, at);
    else if (key.kind == KEY_WORKSPACE)
        add_mount(&manifest->workspaces, read_workspace(at, key.mount));
    else if (key.kind == KEY_FOR_RELAY)
        manifest->uses_relay = true;
    if (key.kind == KEY_FOR_OUTFITTER || key.kind == KEY_FOR_RELAY) /* it starts the relay */
        manifest->uses_outfitter = true;
}

/* ---- The file ---- */

static int line_of(const char *text, size_t offset) {
    int line = 1;
    for (size_t i = 0; i < offset; i++)
        line += text[i] == '\n';
    return line;
}

/* The text ends with a NUL that size does not count. */
void parse_manifest(struct manifest *manifest, const char *path, const char *text, size_t size) {
    size_t length = strlen(text);
    if (length > MAX_MANIFEST)
        refuse("%s:%d: file passes 64 KiB here; shorten it", path, line_of(text, MAX_MANIFEST));
    if (length != size)
        refuse(
            "%s:%d: file is UTF-16 or holds a NUL; save it as UTF-8", path, line_of(text, length));

    *manifest = (struct manifest){.path = path, .text = text, .tmp_mb = PRESET_TMP_MB};
    struct list seen = {0};
    for (struct setting at = before_first_setting(manifest); next_setting(&at);) {
        struct key key = find_key(&at);
        if (!key.repeats && contains(&seen, key.name))
            reject(&at, key.name, "is repeated; keep one");
        append(&seen, key.name);
        take_setting(manifest, key, &at);
    }
}

/* Root opened the descriptor, or found no file and left -1. It must be the file checked here. */
void read_manifest(struct manifest *manifest, const char *path, int fd) {
    static char text[MAX_MANIFEST + 2];
    ssize_t size = 0;
    if (fd >= 0) {
        struct stat named, opened;
        must(fstat(fd, &opened) == 0, "examine the manifest");
        bool is_same_file = exists_trusted(path, &named) && named.st_dev == opened.st_dev &&
            named.st_ino == opened.st_ino;
        if (!is_same_file || !S_ISREG(opened.st_mode))
            refuse("%s is not a plain file, or has just changed; check it", path);
        size = read(fd, text, MAX_MANIFEST + 1);
        /* parse_manifest refuses one that is too long. */
        must(size == opened.st_size || size > MAX_MANIFEST, "read the manifest");
        must(close(fd) == 0, "close the manifest");
    }
    parse_manifest(manifest, path, text, size);
}
