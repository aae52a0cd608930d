#include "manifest.h"
#include "folder-lines.h"
#include "host-lines.h"
#include "lib/trust.h"

#define NOT_AS_OPENED "%s is not a plain file, or has just changed; check it"

enum { LOTS = 1 << 24 };

static const long HIGHEST_UID = 4294967294;

/* ---- Who may launch it ---- */

static struct list split_words(char *text) {
    struct list words = {0};
    for (char *word = strtok(text, " \t,"); word; word = strtok(NULL, " \t,"))
        append(&words, word);
    return words;
}

static void take_profiles(struct manifest *manifest, struct setting *at) {
    struct list names = split_words(lower_case(at->value));
    if (names.count == 0)
        refuse("bad-manifest", "%s: profiles is empty; name one, or drop the line to allow any",
            at->place);
    for (size_t i = 0; i < names.count; i++)
        if (!find_profile(names.items[i]))
            refuse("bad-manifest", "%s: %.200s is no profile; use disconnected, local or external",
                at->place, names.items[i]);
    manifest->profiles = names;
}

static void take_callers(struct manifest *manifest, struct setting *at) {
    struct list words = split_words(format("%s", at->value));
    if (words.count == 0)
        refuse("bad-manifest",
            "%s: callers is empty; give uids, or drop the line to allow every member", at->place);
    for (size_t i = 0; i < words.count; i++)
        append(&manifest->callers, format("%ld", read_number(at, words.items[i], 0, HIGHEST_UID)));
}

/* ---- What it runs ---- */

static void take_command(struct manifest *manifest, struct setting *at) {
    static const char *const allowed[] = {
        "node", "npx", "python", "python3", "uvx", "/app/*", NULL};
    if (!matches(at->value, allowed, 0))
        refuse("bad-manifest",
            "%s: command is not allowed; use node, npx, python, python3, uvx or /app/..., then "
            "arg lines",
            at->place);
    manifest->command = at->value[0] == '/' ? read_path(at, at->value) : at->value;
}

static void take_arg(struct manifest *manifest, struct setting *at) {
    append(&manifest->arguments, at->value);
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

static void take_env(struct manifest *manifest, struct setting *at) {
    static const char *const bad_names[] = {"", "[0-9]*", "*[!A-Za-z0-9_]*", NULL};
    at->value = without_spaces_around_sign(at->value);
    if (matches(name_of(at->value), bad_names, 0))
        refuse("bad-manifest",
            "%s: env has a bad name; write NAME or NAME=value, with letters, digits and _ in "
            "the name",
            at->place);
    append(&manifest->variables, at->value);
}

static void take_state(struct manifest *manifest, struct setting *at) {
    static const char *const yes[] = {"yes", "true", "on", "1", NULL};
    static const char *const no[] = {"no", "false", "off", "0", NULL};
    const char *answer = lower_case(at->value);
    manifest->keeps_state = matches(answer, yes, 0);
    if (!manifest->keeps_state && !matches(answer, no, 0))
        refuse("bad-manifest", "%s: state is unclear; write yes or no", at->place);
}

/* ---- The keys ---- */

enum { ONCE, REPEATS };
enum type { PERMISSION, GRANT, NETWORK, LIMIT, PROTECTION, TEXT /* used as it stands */ };

#define NUMBER(which, ...) ONCE, LIMIT, .limit = which, __VA_ARGS__

static const struct key {
    const char *name;
    int times;
    enum type type;
    void (*take)(struct manifest *manifest, struct setting *at);
    enum limit limit;
    long least, most, preset; /* a preset of 0 is no limit */
} KEYS[] = {
    {"profiles", ONCE, PERMISSION, .take = take_profiles},
    {"callers", ONCE, PERMISSION, .take = take_callers},
    {"command", ONCE, GRANT, .take = take_command},
    {"arg", REPEATS, GRANT, .take = take_arg},
    {"env", REPEATS, GRANT, .take = take_env},
    {"state", ONCE, GRANT, .take = take_state},        /* whether its home is kept */
    {"scratch", REPEATS, GRANT, .take = take_scratch}, /* a tmpfs over a folder of /app */
    {"bind", REPEATS, GRANT, .take = take_bind},       /* a path of the host's */
    {"ro-bind", REPEATS, GRANT, .take = take_bind},
    {"socket", REPEATS, GRANT, .take = take_bind},
    {"share", REPEATS, GRANT, .take = take_share}, /* a user's folder, which stays theirs */
    {"ro-share", REPEATS, GRANT, .take = take_share},
    {"project", REPEATS, GRANT,
        .take = take_project}, /* a share, narrowed to the caller's folder */
    {"ro-project", REPEATS, GRANT, .take = take_project},
    {"instance-share", REPEATS, GRANT, .take = take_instance_share}, /* narrowed to TREE/INSTANCE */
    {"ro-instance-share", REPEATS, GRANT, .take = take_instance_share},
    {"protect", REPEATS, PROTECTION, .take = take_protect}, /* a read-only folder in those */
    {"git-name", ONCE, TEXT, .take = NULL},
    {"git-email", ONCE, TEXT, .take = NULL},
    {"git-ignore", REPEATS, TEXT, .take = NULL},
    {"host", REPEATS, NETWORK, .take = take_host},     /* a name that it may reach */
    {"proxy", ONCE, NETWORK, .take = take_proxy},      /* which the relay goes through */
    {"listen", REPEATS, NETWORK, .take = take_listen}, /* a port that this host may reach */
    {"memory-mb", NUMBER(MEMORY_MB, .least = 8, .most = LOTS, .preset = 512)},
    {"processes", NUMBER(PROCESSES, .least = 1, .most = 1 << 20, .preset = 256)},
    {"open-files", NUMBER(OPEN_FILES, .least = 8, .most = LOTS, .preset = 1024)},
    {"file-size-mb", NUMBER(FILE_SIZE_MB, .least = 1, .most = LOTS, .preset = 50)},
    {"tmp-mb", NUMBER(TMP_MB, .least = 1, .most = LOTS, .preset = 100)},
    {"state-mb", NUMBER(STATE_MB, .least = 1, .most = LOTS)},
    {"cpu-seconds", NUMBER(CPU_SECONDS, .least = 1, .most = LOTS)},
    {"timeout-seconds", NUMBER(TIMEOUT_SECONDS, .least = 1, .most = LOTS)},
    {"nice", NUMBER(NICE, .least = 0, .most = 19)},
    {"cpu-percent", NUMBER(CPU_PERCENT, .least = 1, .most = 100000)},
    {"io-read-mbps", NUMBER(IO_READ_MBPS, .least = 1, .most = LOTS)},
    {"io-write-mbps", NUMBER(IO_WRITE_MBPS, .least = 1, .most = LOTS)},
    {"log-lines-per-second", NUMBER(LOG_LINES, .least = 1, .most = 100000, .preset = 20)},
    {"log-line-bytes", NUMBER(LOG_LINE_BYTES, .least = 16, .most = 65536, .preset = 1024)},
};

static const struct key *find_key(const struct setting *at) {
    for (size_t i = 0; i < COUNT(KEYS); i++)
        if (same(at->key, KEYS[i].name))
            return &KEYS[i];
    /* The tail of a wrapped base64 secret, such as "c2VjcmV0==", reads as a key with no value. */
    bool has_value = strspn(at->value, "=") < strlen(at->value);
    const char *shown = has_value ? at->key : "...";
    refuse("bad-manifest", "%s: unknown key '%.24s'; see mcp-manifest(5)", at->place, shown);
}

static void take_all(struct manifest *manifest, enum type type) {
    for (size_t i = 0; i < manifest->setting_count; i++) {
        struct setting *at = &manifest->settings[i];
        const struct key *key = find_key(at);
        if (key->type != type)
            continue;
        if (type == LIMIT)
            manifest->limits[key->limit].value = read_number(at, at->value, key->least, key->most);
        else
            key->take(manifest, at);
        if (type == NETWORK && !manifest->network_line)
            manifest->network_line = at;
    }
}

static void take_limits(struct manifest *manifest) {
    for (const struct key *key = KEYS; key < KEYS + COUNT(KEYS); key++) {
        if (key->type != LIMIT)
            continue;
        struct limit_setting *limit = &manifest->limits[key->limit];
        snprintf(limit->key, sizeof limit->key, "%s", key->name);
        limit->value = key->preset;
    }
    take_all(manifest, LIMIT);
}

void take_only_limits(struct manifest *manifest) {
    for (const struct setting *at = manifest->settings;
         at < manifest->settings + manifest->setting_count; at++)
        if (find_key(at)->type != LIMIT)
            refuse("bad-manifest", "%s: %s is no limit; move it to a plugin's manifest", at->place,
                at->key);
    take_limits(manifest);
}

void take_grants(struct manifest *manifest) {
    take_all(manifest, GRANT);
    for (size_t i = 0; i < manifest->binds.count; i++)
        add_mount(&manifest->workspaces, manifest->binds.items[i]);
    for (size_t i = 0; i < manifest->shares.count; i++)
        add_mount(&manifest->workspaces, manifest->shares.items[i]);
    take_all(manifest, PROTECTION);
    const struct setting *argument = find_setting(manifest, "arg");
    if (argument && !manifest->command)
        refuse("bad-manifest", "%s: arg needs a command; add one", argument->place);
    take_limits(manifest);
}

void take_network(struct manifest *manifest) {
    take_all(manifest, NETWORK);
    /* `proxy` or `listen` alone must not take the plugin's network away. */
    struct hosts *hosts = &manifest->hosts;
    if (manifest->network_line && hosts->count == 0)
        hosts->items[hosts->count++] = (struct host){HOST_WILDCARD, .name = "*", .port = ANY_PORT};
}

bool allows_profile(const struct manifest *manifest, const struct profile *profile) {
    return manifest->profiles.count == 0 || contains(&manifest->profiles, profile->name);
}

bool is_caller(const struct manifest *manifest, uid_t uid) {
    return contains(&manifest->callers, format("%u", uid));
}

const struct setting *find_setting(const struct manifest *manifest, const char *key) {
    for (size_t i = 0; i < manifest->setting_count; i++)
        if (same(manifest->settings[i].key, key))
            return &manifest->settings[i];
    return NULL;
}

/* ---- The file ---- */

static int line_of(const char *text, size_t offset) {
    int line = 1;
    for (size_t i = 0; i < offset; i++)
        if (text[i] == '\n')
            line++;
    return line;
}

static void add_setting(struct manifest *manifest, struct setting at) {
    if (find_key(&at)->times == ONCE && find_setting(manifest, at.key))
        refuse("bad-manifest", "%s: %s is repeated; keep one", at.place, at.key);
    manifest->settings = reallocarray(manifest->settings, manifest->setting_count + 1, sizeof at);
    must(manifest->settings != NULL, "allocate memory");
    manifest->settings[manifest->setting_count++] = at;
}

void parse_manifest(struct manifest *manifest, const char *path, const char *text, size_t size) {
    size_t length = strlen(text);
    if (length > MAX_MANIFEST)
        refuse("bad-manifest", "%s:%d: file passes 64 KiB here; shorten it", path,
            line_of(text, MAX_MANIFEST));
    if (length != size)
        refuse("bad-manifest", "%s:%d: file is UTF-16 or holds a NUL; save it as UTF-8", path,
            line_of(text, length));
    manifest->path = path;
    manifest->text = format("%s", text);
    char *rest = format("%s", text);
    for (int line = 1; rest; line++) {
        struct setting at = {line, .place = format("%s:%d", path, line)};
        if (split_line(&at, strsep(&rest, "\n")))
            add_setting(manifest, at);
    }
    take_all(manifest, PERMISSION);
}

/* Root opened the file before its path was checked, so it must be the one that is there now. */
static size_t size_of_trusted(const char *path, int fd) {
    struct stat named, opened;
    must(fstat(fd, &opened) == 0, "examine the manifest");
    if (!exists_trusted(path, &named) || !S_ISREG(opened.st_mode))
        refuse("bad-manifest", NOT_AS_OPENED, path);
    if (named.st_dev != opened.st_dev || named.st_ino != opened.st_ino)
        refuse("bad-manifest", NOT_AS_OPENED, path);
    return opened.st_size;
}

void read_manifest(struct manifest *manifest, const char *path, int fd) {
    enum { TOO_LONG = MAX_MANIFEST + 1 }; /* enough for parse_manifest to refuse it */
    static char text[TOO_LONG + 1];
    size_t size = 0;
    if (fd >= 0) {
        size = size_of_trusted(path, fd);
        if (size > TOO_LONG)
            size = TOO_LONG;
        must(read(fd, text, size) == (ssize_t)size, "read the manifest");
        must(close(fd) == 0, "close the manifest");
    }
    text[size] = '\0';
    parse_manifest(manifest, path, text, size);
}
