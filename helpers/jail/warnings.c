#include "warnings.h"
#include "lib/audit.h"
#include "lib/harmless.h"
#include "variables.h"
#include <poll.h>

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

/* Nobody reads this pipe yet, so what does not fit is lost. */
void give_warning(const struct plan *plan, const char *line) {
    struct pollfd log = {.fd = plan->handles.notes[SANDBOX_END], .events = POLLOUT};
    if (poll(&log, 1, 0) > 0)
        dprintf(log.fd, PROGRAM ": %s\n", harmless(format("%.1000s", line)));
}

static void check_blocked(const struct plan *plan, const char *variable) {
    if (strchr(variable, '=') || !is_blocked(variable))
        return;
    give_warning(
        plan, format("%.200s is never passed on; give it a value [env-blocked]", variable));
    if (plan->request.action == DRY_RUN)
        return;
    int log = open_audit();
    audit(log, audit_subject(&plan->request), "env_vars_blocked", "env-blocked", variable);
    close(log);
}

static void check_variable(const struct plan *plan, const struct setting *at) {
    const char *name = name_of(at->value);
    const char *value = value_of(at->value, name);
    if (value && !at->verbatim && oddity(value))
        give_warning(plan,
            format("%s: the value of %s %s; mend it, or write ':=' for '=' if you mean that",
                at->place, name, oddity(value)));
    if (value || is_blocked(name))
        return;
    for (size_t i = 0; i < plan->caller_variables.count; i++) {
        const char *callers = value_of(plan->caller_variables.items[i], name);
        if (callers && oddity(callers))
            give_warning(plan,
                format("%s: the client's value of %s %s; check the client's settings", at->place,
                    name, oddity(callers)));
    }
}

/* An argument may be a program, so only one without spaces is taken for a value. */
static void check_argument(const struct plan *plan, const struct setting *at) {
    if (!at->verbatim && !strchr(at->value, ' ') && oddity(at->value))
        give_warning(plan,
            format("%s: this argument %s; mend it, or write ':=' for '=' if you mean that",
                at->place, oddity(at->value)));
}

/* In a setting these are refused, so only a comment can hold one. */
static void check_comments(const struct plan *plan) {
    static const char *const broken[] = {
        "*[\v\f]*=*", "*\xc2\x85*=*", u8"*\u2028*=*", u8"*\u2029*=*", NULL};
    char *rest = format("%s", plan->manifest.text);
    for (int number = 1; rest; number++)
        if (matches(strsep(&rest, "\n"), broken, 0))
            give_warning(plan,
                format("%s:%d: this comment holds an odd line break, so the setting after it is "
                       "ignored; retype that break",
                    plan->manifest.path, number));
}

void give_warnings(const struct plan *plan) {
    const struct manifest *manifest = &plan->manifest;
    if (manifest->hosts.listen_count > 0 && plan->request.caller_uid == 0 &&
        plan->request.action == LAUNCH)
        give_warning(plan,
            "no helper runs as root, so the plugin runs without its listen lines; launch it as a "
            "user");
    for (size_t i = 0; i < manifest->variables.count; i++)
        check_blocked(plan, manifest->variables.items[i]);
    check_comments(plan);
    for (size_t i = 0; i < manifest->setting_count; i++)
        if (same(manifest->settings[i].key, "env"))
            check_variable(plan, &manifest->settings[i]);
        else if (same(manifest->settings[i].key, "arg"))
            check_argument(plan, &manifest->settings[i]);
}
