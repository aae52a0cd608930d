/* What must hold of all that reaches a terminal or the audit log. jansson and libc decode it. */
#include "fuzz.h"
#include <jansson.h>
#include <locale.h>
#include <wchar.h>

void broken(const char *property) {
    fprintf(stderr, "broken property: %s\nstderr: %s\nsyslog: %s\n", property, shown, logged);
    abort();
}

/* No control but the tab, and nothing that breaks a line or turns its direction. */
bool is_printable(const char *text) {
    static locale_t utf8;
    utf8 = utf8 ? utf8 : newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    CHECK(utf8);
    locale_t before = uselocale(utf8); /* the core has to stay in the C locale */
    json_t *string = json_string(text);
    bool good = string != NULL;
    json_decref(string);
    for (wchar_t code = 0; good && *text;) {
        text += mbrtowc(&code, text, 4, NULL);
        good = !(code < 0x20 && code != '\t') && !(code >= 0x7f && code <= 0x9f) &&
            !(code >= 0x2028 && code <= 0x202e) && !(code >= 0x2066 && code <= 0x2069);
    }
    uselocale(before);
    return good;
}

void check_event(const char *operation, const char *code, const char *cause) {
    static const char head[] = "<86>mcp-launcher: ";
    const char *its_operation, *profile, *plugin, *instance, *its_cause, *its_code = NULL;
    json_int_t pid, uid;
    CHECK(strncmp(logged, head, strlen(head)) == 0 && is_printable(logged));
    json_t *event = json_loads(logged + strlen(head), JSON_REJECT_DUPLICATES, NULL);
    CHECK(event);
    bool has_exactly_its_members =
        json_unpack(event, "{ss sI sI ss ss ss ss s?s !}", "operation", &its_operation, "pid", &pid,
            "caller_uid", &uid, "profile", &profile, "plugin", &plugin, "instance", &instance,
            "cause", &its_cause, "code", &its_code) == 0;
    CHECK(has_exactly_its_members);
    CHECK(same(its_operation, operation) && pid == getpid() && uid == request.caller_uid);
    CHECK(same(profile, request.profile.name));
    CHECK(same(plugin, request.plugin));
    CHECK(same(instance, request.instance));
    CHECK(same(cause, its_cause));
    CHECK(code ? its_code && same(code, its_code) : !its_code);
    json_decref(event);
}

const char *check_report(int status) {
    static const char head[] = "mcp-launcher: ";
    size_t length = strlen(shown);
    CHECK(status == EXIT_REFUSED);
    CHECK(strncmp(shown, head, strlen(head)) == 0 && shown[length - 1] == '\n');
    char *line = copy_of(shown + strlen(head), length - strlen(head) - 1);
    CHECK(is_printable(line));
    char *bracket = strrchr(line, '['), code[MAX_CODE + 1];
    CHECK(bracket && sscanf(bracket, "[%24[a-z-]", code) == 1);
    CHECK(same(bracket - 1, format(" [%s]", code)));
    bracket[-1] = '\0';
    check_event("refused", code, line);
    return line;
}

void check_refusal(int status) {
    const char *line = check_report(status), *fix = strstr(line, "; ");
    CHECK(fix && fix > line && fix[2]);
}
