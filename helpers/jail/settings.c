#include "settings.h"
#include "lib/harmless.h"
#include <ctype.h>

static _Noreturn void reject(const struct setting *at, const char *subject, const char *fault) {
    refuse("bad-manifest", "%s: %.200s %s", at->place, subject, fault);
}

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

char *lower_case(const char *text) {
    char *lower = format("%s", text);
    for (char *letter = lower; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return lower;
}

/* Odd spaces become plain ones only before the first / or =, and never in an arg or a text for
 * git. In the rest, which is a path or a variable's value, they may be meant. */
static char *clean_value(const char *key, char *value) {
    if (!matches(key, (const char *[]){"arg", "git-*", NULL}, 0))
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
bool split_line(struct setting *at, char *line) {
    replace_odd_spaces(line, strcspn(line, "=")); /* around the key */
    line = trim(line);
    /* To an editor a lone CR ends a line, so it must not hide a key in a comment. */
    if (strchr(line, '\r'))
        reject(at, "line", "has a stray byte; save it as UTF-8");
    if (line[0] == '\0' || line[0] == '#')
        return false;
    if (!same(line, harmless(format("%s", line))))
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
    return true;
}

long read_number(const struct setting *at, const char *text, long least, long most) {
    char *end;
    long number = strtol(text, &end, 10);
    bool is_number = end != text && *end == '\0';
    if (!is_number || number < least || number > most)
        refuse("bad-manifest", "%s: %s has a bad number; use digits only, from %ld to %ld",
            at->place, at->key, least, most);
    return number;
}

const char *read_path(const struct setting *at, const char *text) {
    static const char *const odd[] = {"*//*", "*/./*", "*/../*", "*:*", NULL};
    char *path = format("%s", text);
    size_t length = strlen(path);
    if (length > 1 && path[length - 1] == '/')
        path[length - 1] = '\0';
    const char *with_slash = format("%s/", path); /* so that the last step is like the others */
    if (path[0] != '/' || same(path, "/") || matches(with_slash, odd, 0))
        refuse("bad-manifest",
            "%s: '%.200s' is not a plain path; give it in full, below /, without '.', '..' or "
            "':'",
            at->place, path);
    return path;
}

const char *name_of(const char *variable) {
    return format("%.*s", (int)strcspn(variable, "="), variable);
}
