/* The one reader of manifests: text becomes typed values. Read KEYS first.
 * A value may be a secret, so no refusal here repeats one. */
#include "launcher.h"
#include <ctype.h>

#define NOT_AS_OPENED "%s is not a plain file, or has just changed; check it"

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

/* Web pages and editors put these where a space, or nothing, was meant. Only the first `length`
 * bytes are searched. */
static void replace_odd_spaces(char *text, size_t length) {
    static const char *const odd[] = {u8"\u00a0", u8"\u202f", u8"\u200b", u8"\ufeff", u8"\u3000"};
    for (size_t i = 0; i < COUNT(odd); i++) {
        char *found;
        while ((found = memmem(text, length, odd[i], strlen(odd[i]))) != NULL)
            memset(found, ' ', strlen(odd[i]));
    }
}

char *lower_case(char *text) {
    for (char *letter = text; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return text;
}

/* Odd spaces become plain ones only before the first / or =, and never in an arg. In the rest,
 * which is a path or a variable's value, they may be meant. */
static char *clean_value(const char *key, char *value) {
    if (!same(key, "arg"))
        replace_odd_spaces(value, strcspn(value, "/="));
    return trim(value);
}

/* Some people mean these as syntax and others as text, so neither is guessed. */
static void refuse_quotes_and_comments(const struct setting *at) {
    static const char *const patterns[] = {
        "[\"']*[\"']",      /* starts and ends with a quote: "a" */
        "*[= ][\"']*[\"']", /* ends with a quoted part: A="b" */
        "#*",               /* starts with # */
        "*[ \t]#*",         /* ends with a comment: a #b */
        NULL,
    };
    if (matches(at->value, patterns, 0))
        reject(at, "value",
            "has quotes or a '#'; remove them, or write ':=' for '=' to keep them as text");
}

/* A line is `key = value`, or `key := value` to take quotes and # signs as text. */
static void split_line(struct setting *at, char *line) {
    if (!is_harmless(line))
        reject(at, "line", "has a stray byte; save it as UTF-8");
    char *sign = line + strcspn(line, ":=");
    at->verbatim = strncmp(sign, ":=", 2) == 0;
    if (!at->verbatim && *sign != '=')
        reject(at, "line", "is no setting; write key = value");
    char *value = strchr(sign, '=') + 1;
    *sign = '\0';
    at->key = lower_case(trim(line));
    at->value = clean_value(at->key, value);
    if (!at->verbatim)
        refuse_quotes_and_comments(at);
}

struct setting before_first_setting(const struct manifest *manifest) {
    return (struct setting){.path = manifest->path, .rest = format("%s", manifest->text)};
}

/* False at the end of the text. */
bool next_setting(struct setting *at) {
    while (at->rest) {
        at->line++;
        at->place = format("%s:%d", at->path, at->line);
        char *line = strsep(&at->rest, "\n");
        replace_odd_spaces(line, strcspn(line, "=")); /* around the key */
        line = trim(line);
        /* To an editor a lone CR ends a line, so it must not hide a key in a comment. */
        if (strchr(line, '\r'))
            reject(at, "line", "has a stray byte; save it as UTF-8");
        if (line[0] != '\0' && line[0] != '#') {
            split_line(at, line);
            return true;
        }
    }
    return false;
}

/* ---- Keys ---- */

long read_number(const struct setting *at, const char *text, long least, long most) {
    char *end;
    long number = strtol(text, &end, 10);
    bool is_number = end != text && *end == '\0';
    if (!is_number || number < least || number > most)
        refuse("%s: %s has a bad number; use digits only, from %ld to %ld", at->place, at->key,
            least, most);
    return number;
}

/* `env = NAME` passes the caller's variable: see is_passed_on in jail.c. `env = NAME=value` takes
 * nothing from the caller, and is left to the supervisor. */
static void take_env(struct manifest *manifest, const struct setting *at) {
    if (!strchr(at->value, '='))
        append(&manifest->passed_names, at->value);
}

static void take_state(struct manifest *manifest, const struct setting *at) {
    static const char *const yes[] = {"yes", "true", "on", "1", NULL};
    static const char *const no[] = {"no", "false", "off", "0", NULL};
    const char *answer = lower_case(at->value);
    if (!matches(answer, yes, 0) && !matches(answer, no, 0))
        reject(at, "state", "is unclear; write yes or no");
    if (matches(answer, yes, 0)) {
        manifest->keeps_state = true;
        manifest->uses_outfitter = true; /* which mounts the home */
    }
}

static void take_tmp_mb(struct manifest *manifest, const struct setting *at) {
    manifest->tmp_mb = read_number(at, at->value, 1, LOTS);
}

/* The supervisor checks each value that is left to a helper, before the plugin may start. */
enum owner {
    OURS,
    SUPERVISORS,
    OUTFITTERS, /* it runs between us and bwrap, without privilege, and adds mounts to ours */
    RELAYS,     /* the plugin gets an empty network, and the relay connects for it as the profile */
};

static const struct key {
    const char *name;
    enum { ONCE, REPEATS } times;
    enum owner owner;
    void (*take)(struct manifest *manifest, const struct setting *at);
} KEYS[] = {
    {"env", REPEATS, OURS, take_env},        /* a variable */
    {"state", ONCE, OURS, take_state},       /* whether its home is kept */
    {"tmp-mb", ONCE, OURS, take_tmp_mb},     /* the size of each tmpfs */
    {"profiles", ONCE, SUPERVISORS, NULL},   /* limits the profiles that it may run under */
    {"callers", ONCE, SUPERVISORS, NULL},    /* limits the users that may launch it */
    {"arg", REPEATS, SUPERVISORS, NULL},     /* an argument of the command */
    {"bind", REPEATS, OUTFITTERS, NULL},     /* a path of the host's, writable */
    {"ro-bind", REPEATS, OUTFITTERS, NULL},  /* a path of the host's, read-only */
    {"socket", REPEATS, OUTFITTERS, NULL},   /* a Unix socket of the host's, to connect to */
    {"share", REPEATS, OUTFITTERS, NULL},    /* a user's folder, writable */
    {"ro-share", REPEATS, OUTFITTERS, NULL}, /* a user's folder, read-only */
    {"protect", REPEATS, OUTFITTERS, NULL},  /* a read-only folder in a bind or share */
    {"scratch", REPEATS, OUTFITTERS, NULL},  /* a tmpfs over a folder of /app */
    /* The program to run. It also gets, read-only, the few files of the host's in COMMAND_FILES in
     * helpers/additions.c: fonts, MIME types, and settings of Java's and Chromium's. */
    {"command", ONCE, OUTFITTERS, NULL},
    /* Any of these three puts the relay in place of the host's network. If there is no host line,
     * the relay allows every name that the profile can reach. */
    {"host", REPEATS, RELAYS, NULL},   /* a name that it may reach */
    {"proxy", ONCE, RELAYS, NULL},     /* an HTTP proxy that the relay goes through */
    {"listen", REPEATS, RELAYS, NULL}, /* a port that this machine may connect in to */
};

static struct key find_key(const struct setting *at) {
    for (size_t i = 0; i < COUNT(KEYS); i++)
        if (same(at->key, KEYS[i].name))
            return KEYS[i];
    if (matches(at->key, LIMIT_KEYS, 0))
        return (struct key){at->key, ONCE, SUPERVISORS, NULL};
    /* The tail of a wrapped base64 secret, such as "c2VjcmV0==", reads as a key with no value. */
    bool has_value = strspn(at->value, "=") < strlen(at->value);
    const char *shown = has_value ? at->key : "...";
    refuse("%s: unknown key '%.24s'; see mcp-manifest(5)", at->place, shown);
}

static void take_setting(struct manifest *manifest, struct key key, const struct setting *at) {
    if (key.owner == OURS)
        key.take(manifest, at);
    if (key.owner == RELAYS)
        manifest->uses_relay = true;
    if (key.owner == OUTFITTERS || key.owner == RELAYS) /* the outfitter starts the relay */
        manifest->uses_outfitter = true;
}

/* ---- The file ---- */

static int line_of(const char *text, size_t offset) {
    int line = 1;
    for (size_t i = 0; i < offset; i++)
        if (text[i] == '\n')
            line++;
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
        if (key.times == ONCE && contains(&seen, key.name))
            reject(&at, key.name, "is repeated; keep one");
        append(&seen, key.name);
        take_setting(manifest, key, &at);
    }
}

/* Root opened the file before its path was checked, so it must be the one that is there now. */
static size_t size_of_trusted(const char *path, int fd) {
    struct stat named, opened;
    must(fstat(fd, &opened) == 0, "examine the manifest");
    if (!exists_trusted(path, &named) || !S_ISREG(opened.st_mode))
        refuse(NOT_AS_OPENED, path);
    if (named.st_dev != opened.st_dev || named.st_ino != opened.st_ino)
        refuse(NOT_AS_OPENED, path);
    return opened.st_size;
}

/* The descriptor is -1 if root found no such file. */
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
    parse_manifest(manifest, path, text, size);
}
