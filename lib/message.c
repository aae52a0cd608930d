#include "lib/message.h"
#include <sys/prctl.h>

bool write_message(int fd, struct message message) {
    FILE *out = fdopen(fd, "w");
    if (!out)
        return false;
    fwrite(&message.head_size, sizeof message.head_size, 1, out);
    fwrite(message.head, message.head_size, 1, out);
    for (struct list *list = message.lists; list < message.lists + message.list_count; list++) {
        fwrite(&list->count, sizeof list->count, 1, out);
        for (size_t i = 0; i < list->count; i++)
            fwrite(list->items[i], strlen(list->items[i]) + 1, 1, out);
    }
    bool has_failed = ferror(out);
    return fclose(out) == 0 && !has_failed;
}

static bool read_list(FILE *in, struct list *list) {
    static char *text;
    static size_t capacity;
    size_t count;
    if (fread(&count, sizeof count, 1, in) != 1)
        return false;
    while (list->count < count) {
        ssize_t size = getdelim(&text, &capacity, '\0', in);
        if (size <= 0 || text[size - 1] != '\0')
            return false;
        append(list, format("%s", text));
    }
    return true;
}

bool read_next_message(FILE *in, struct message message) {
    size_t size;
    bool is_whole = fread(&size, sizeof size, 1, in) == 1 && size == message.head_size &&
        fread(message.head, size, 1, in) == 1;
    for (size_t i = 0; is_whole && i < message.list_count; i++)
        is_whole = read_list(in, &message.lists[i]);
    return is_whole;
}

bool read_message(int fd, struct message message) {
    FILE *in = fdopen(fd, "r");
    if (!in)
        return false;
    bool is_whole = read_next_message(in, message);
    return fclose(in) == 0 && is_whole;
}

struct hand_over take_over(struct list *caller_variables) {
    struct hand_over head;
    const char *number = getenv(HAND_OVER_FD);
    int fd = number ? (int)strtol(number, NULL, 10) : -1;
    must(prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) == 0, "turn off dumps");
    if (!read_message(fd, (struct message){&head, sizeof head, caller_variables, 1}))
        refuse("bad-install",
            "this helper runs only under the mcp-launcher that it came with; reinstall both");
    return head;
}
