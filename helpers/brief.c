/* Reads what send_brief() in jail.c writes. */
#include "helpers.h"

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
    if (!text)
        return false;
    parse_manifest(&brief->manifest, format(MANIFEST_PATH, plugin), text, strlen(text));
    read_limits(brief->limits, &brief->manifest);
    const char *variable;
    while ((variable = receive_text(in)) && variable[0] != '\0')
        append(&brief->passed, variable);
    return variable != NULL;
}
