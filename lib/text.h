/* Texts and lists of them. Nothing is ever truncated, nor freed: the programs that use these soon
 * exec or exit, or stop asking. Running out of memory is a refusal. */
#pragma once
#include "lib/refuse.h"

struct list {
    const char **items;
    size_t count;
};

char *format(const char *pattern, ...) PRINTF;
void append(struct list *list, const char *item);
bool contains(const struct list *list, const char *item);

/* In these two, the array ends with NULL. The patterns are a shell's. */
void append_all(struct list *list, const char *const items[]);
bool matches(const char *text, const char *const patterns[], int flags);

/* As one word for a shell, in a command that we advise. */
const char *shell_word(const char *text);
