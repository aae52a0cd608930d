/* Reads what send_brief() in jail.c writes, and the settings that do not shape the jail. */
#include "helpers.h"

static const char *const COMMANDS[] = {"node", "npx", "python", "python3", "uvx", "/app/*", NULL};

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

void read_own_settings(struct brief *brief) {
    struct setting at = before_first_setting(&brief->manifest);
    while (next_setting(&at))
        if (same(at.key, "command"))
            brief->command = read_command(&at);
        else if (same(at.key, "arg"))
            append(&brief->arguments, at.value);
        else if (same(at.key, "env"))
            append(&brief->variables, read_variable(&at));
    if (brief->arguments.count > 0 && !brief->command)
        refuse("%s: arg needs a command; add one", at.place);
    read_limits(brief->limits, &brief->manifest);
}

/* NULL unless a whole text came, with its NUL. */
static const char *receive_text(FILE *in) {
    static char *buffer;
    static size_t capacity;
    ssize_t size = getdelim(&buffer, &capacity, '\0', in);
    bool is_whole = size > 0 && buffer[size - 1] == '\0';
    return is_whole ? format("%s", buffer) : NULL;
}

bool receive_brief(struct brief *brief, FILE *in, const char *plugin) {
    const char *text = receive_text(in);
    brief->files = receive_text(in);
    if (!text || !brief->files)
        return false;
    parse_manifest(&brief->manifest, format(MANIFEST_PATH, plugin), text, strlen(text));
    read_own_settings(brief);
    const char *variable;
    while ((variable = receive_text(in)) && variable[0] != '\0')
        append(&brief->passed, variable);
    return variable != NULL;
}
