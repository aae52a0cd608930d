#include "lib/text.h"
#include <fnmatch.h>
#include <stdarg.h>

char *format(const char *pattern, ...) {
    char *text = NULL;
    va_list args;
    va_start(args, pattern);
    int length = vasprintf(&text, pattern, args);
    va_end(args);
    must(length >= 0, "allocate memory");
    return text;
}

void append(struct list *list, const char *item) {
    list->items = reallocarray(list->items, list->count + 1, sizeof item);
    must(list->items != NULL, "allocate memory");
    list->items[list->count++] = item;
}

bool contains(const struct list *list, const char *item) {
    for (size_t i = 0; i < list->count; i++)
        if (same(list->items[i], item))
            return true;
    return false;
}

void append_all(struct list *list, const char *const items[]) {
    for (; *items; items++)
        append(list, *items);
}

bool matches(const char *text, const char *const patterns[], int flags) {
    for (; *patterns; patterns++)
        if (fnmatch(*patterns, text, flags) == 0)
            return true;
    return false;
}

const char *shell_word(const char *text) {
    if (!matches(text, (const char *[]){"*[!A-Za-z0-9/._=-]*", NULL}, 0))
        return text;
    char *rest = format("%s", text);
    const char *word = format("'%s'", strsep(&rest, "'"));
    while (rest)
        word = format("%s\\''%s'", word, strsep(&rest, "'"));
    return word;
}
