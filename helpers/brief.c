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

static bool receive_list(struct list *list, FILE *in) {
    const char *item;
    while ((item = receive_text(in)) && !same(item, END_OF_LIST))
        append(list, item);
    return item != NULL;
}

bool receive_brief(struct brief *brief, FILE *in, const char *plugin) {
    const char *text = receive_text(in);
    brief->files = receive_text(in);
    if (!text || !brief->files)
        return false;
    if (!receive_list(&brief->places, in) || !receive_list(&brief->passed, in))
        return false;
    parse_manifest(&brief->manifest, format(MANIFEST_PATH, plugin), text, strlen(text));
    read_permissions(brief);
    return true;
}

/* No more than that, as what follows on this socket is for the relay and the loader. */
static void hear(void *bytes, size_t size) {
    must(
        recv(STDERR_FILENO, bytes, size, MSG_WAITALL) == (ssize_t)size, "hear from the supervisor");
}

void hear_from_supervisor(struct plan *plan, struct brief *brief) {
    size_t size;
    hear(&plan->request, sizeof plan->request);
    hear(&size, sizeof size);
    char *text = malloc(size);
    must(text != NULL, "allocate memory");
    hear(text, size);
    FILE *in = fmemopen(text, size, "r");
    must(in && receive_brief(brief, in, plan->request.plugin), "hear from the supervisor");
    fclose(in);
    free(text);
    read_own_settings(brief);
    plan->manifest = brief->manifest;
}
