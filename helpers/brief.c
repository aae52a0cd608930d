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

static void read_scratch(struct mounts *scratch, const struct setting *at) {
    const char *path = plain_path(at, at->value);
    if (!within(path, "/app") || same(path, "/app"))
        refuse("%s: %.200s is not below /app; name a folder of the plugin's own", at->place, path);
    for (size_t i = 0; i < scratch->count; i++)
        if (within(path, scratch->items[i].path) || within(scratch->items[i].path, path))
            refuse("%s: %.200s overlaps an earlier scratch folder; drop one", at->place, path);
    add_mount(scratch, (struct mount){MOUNT_TMPFS, .path = path, .place = at->place});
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
        else if (same(at.key, "env"))
            append(&brief->variables, read_variable(&at));
    }
    if (place_of_arg && !brief->command)
        refuse("%s: arg needs a command; add one", place_of_arg);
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

void hear_from_supervisor(struct plan *plan, struct brief *brief) {
    FILE *in = fdopen(STDERR_FILENO, "r");
    /* What follows on this socket is for the relay and the loader. */
    must(in && setvbuf(in, NULL, _IONBF, 0) == 0, "hear from the supervisor");
    must(fread(&plan->request, sizeof plan->request, 1, in) == 1, "hear from the supervisor");
    must(receive_brief(brief, in, plan->request.plugin), "hear from the supervisor");
    plan->manifest = brief->manifest;
}
