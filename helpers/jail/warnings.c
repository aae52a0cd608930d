/* What is allowed, but would spoil a secret or hide a setting without anybody seeing why. A
 * manifest can write `:=` to say that it means such a value. */
#include "helpers.h"

/* UTF-8 sorts as its characters do, so these compare as bytes. */
static const struct {
    const char *first, *last;
} INVISIBLE[] = {{"\x01", " "}, {"\x7f", "\x7f"}, {"\xc2\x80", u8"\u00a0"},
    {u8"\u00ad", u8"\u00ad"}, {u8"\u2000", u8"\u200f"}, {u8"\u2028", u8"\u202f"},
    {u8"\u205f", u8"\u206f"}, {u8"\u3000", u8"\u3000"}, {u8"\ufeff", u8"\ufeff"}};

static bool is_invisible(const char *character) {
    for (size_t i = 0; i < COUNT(INVISIBLE); i++) {
        size_t length = strlen(INVISIBLE[i].first);
        if (strncmp(character, INVISIBLE[i].first, length) >= 0 &&
            strncmp(character, INVISIBLE[i].last, length) <= 0)
            return true;
    }
    return false;
}

static const char *last_character(const char *text) {
    const char *last = text + strlen(text) - 1;
    while (last > text && (*last & 0xc0) == 0x80)
        last--;
    return last;
}

/* Within one word, as a key is, even a space cannot be meant. Prose has its non-breaking spaces. */
static bool hides_a_character(const char *text) {
    if (strchr(text, ' '))
        return false;
    for (; *text; text++)
        if ((*text & 0xc0) == 0xc0 && is_invisible(text))
            return true;
    return false;
}

static bool is_placeholder(const char *text) {
    static const char *const whole[] = {"$[A-Z_]*", "%[A-Z_]*%", NULL};
    static const char *const within[] = {"*${[A-Za-z_]*}*", "$(*)", NULL};
    bool is_name = text[1 + strspn(text + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_%")] == '\0';
    return matches(text, within, 0) || (is_name && matches(text, whole, 0));
}

/* NULL if nothing is odd. */
static const char *oddity(const char *value) {
    static const char *const curly[] = {
        u8"\u201c*\u201d", u8"\u2018*\u2019", u8"\u201e*\u201c", NULL};
    if (value[0] == '\0')
        return NULL;
    if (is_invisible(last_character(value)))
        return "ends with a space or an invisible character";
    if (is_invisible(value))
        return "starts with a space or an invisible character";
    if (hides_a_character(value))
        return "holds an invisible character";
    if (is_placeholder(value))
        return "holds a placeholder such as ${NAME}, which is not expanded";
    if (matches(value, curly, 0))
        return "is in curly quotes, which are passed on as text";
    return NULL;
}

static void check_variable(
    struct list *warnings, const struct setting *at, const struct list *passed) {
    const char *variable = read_variable(at);
    const char *name = name_of(variable);
    const char *value = value_of(variable, name);
    if (value && !at->verbatim && oddity(value))
        append(warnings,
            format("%s: the value of %s %s; mend it, or write ':=' for '=' if you mean that",
                at->place, name, oddity(value)));
    for (size_t i = 0; !value && i < passed->count; i++) {
        const char *callers = value_of(passed->items[i], name);
        if (callers && oddity(callers))
            append(warnings,
                format("%s: the client's value of %s %s; check the client's settings", at->place,
                    name, oddity(callers)));
    }
}

/* An argument may be a program, so only one without spaces is taken for a value. */
static void check_argument(struct list *warnings, const struct setting *at) {
    if (!at->verbatim && !strchr(at->value, ' ') && oddity(at->value))
        append(warnings,
            format("%s: this argument %s; mend it, or write ':=' for '=' if you mean that",
                at->place, oddity(at->value)));
}

/* In a setting these are refused, so only a comment can hold one. */
static void check_comments(struct list *warnings, const struct manifest *manifest) {
    static const char *const broken[] = {
        "*[\v\f]*=*", "*\xc2\x85*=*", u8"*\u2028*=*", u8"*\u2029*=*", NULL};
    char *rest = format("%s", manifest->text);
    for (int number = 1; rest; number++)
        if (matches(strsep(&rest, "\n"), broken, 0))
            append(warnings,
                format("%s:%d: this comment holds an odd line break, so the setting after it is "
                       "ignored; retype that break",
                    manifest->path, number));
}

struct list find_warnings(const struct brief *brief) {
    struct list warnings = {0};
    check_comments(&warnings, &brief->manifest);
    for (struct setting at = before_first_setting(&brief->manifest); next_setting(&at);)
        if (same(at.key, "env"))
            check_variable(&warnings, &at, &brief->passed);
        else if (same(at.key, "arg"))
            check_argument(&warnings, &at);
    return warnings;
}
