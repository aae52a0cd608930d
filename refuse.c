/* Saying no: one harmless line, and out. Running out of memory is a refusal too. */
#include "launcher.h"
#include <poll.h>
#include <stdarg.h>

const struct request *audited_request;

/* UTF-8 sorts as its characters do, so these compare as bytes. The gaps are controls, characters
 * that break a line or turn its direction, and surrogates. */
static const struct {
    const char *first, *last;
} PRINTABLE[] = {{" ", "~"}, {"\t", "\t"}, {u8"\u00a0", u8"\u07ff"}, {u8"\u0800", u8"\u2027"},
    {u8"\u202f", u8"\u2065"}, {u8"\u206a", u8"\ud7ff"}, {u8"\ue000", u8"\uffff"},
    {u8"\U00010000", u8"\U0010ffff"}};

/* The length of the printable character that starts the text, or 0. */
static size_t printable_length(const char *text) {
    for (size_t i = 0; i < COUNT(PRINTABLE); i++) {
        size_t length = strlen(PRINTABLE[i].first);
        if (strncmp(text, PRINTABLE[i].first, length) < 0)
            continue;
        if (strncmp(text, PRINTABLE[i].last, length) > 0)
            continue;
        for (size_t later = 1; later < length; later++)
            if ((text[later] & 0xc0) != 0x80) /* the character is cut short */
                return 0;
        return length;
    }
    return 0;
}

/* Leaves one line of valid UTF-8, of the same length, that a terminal only displays. */
char *harmless(char *text) {
    for (char *at = text; *at; at += printable_length(at))
        if (printable_length(at) == 0)
            *at = '?'; /* which is printable, so the loop moves on by one */
    return text;
}

/* A client that never reads stderr must not keep us waiting. */
void say(const char *line) {
    struct pollfd output = {.fd = STDERR_FILENO, .events = POLLOUT};
    if (poll(&output, 1, 500) != 0)
        fprintf(stderr, PROGRAM ": %s\n", line);
}

/* A refusal has no use for root, nor for what root opened. */
static void give_up_root(void) {
    uid_t real, effective, saved = 0; /* if we cannot tell, we take it that we have root */
    getresuid(&real, &effective, &saved);
    if (saved != 0)
        return;
    close_range(3, ~0U, 0);
    if (setreuid(getuid(), getuid()) != 0)
        _exit(EXIT_REFUSED);
}

void refuse(const char *cause_and_fix, ...) {
    int error = errno;
    give_up_root();
    /* ---- Root ends here. ---- */
    errno = error; /* for %m */
    char line[MAX_REFUSAL];
    va_list args;
    va_start(args, cause_and_fix);
    vsnprintf(line, sizeof line, cause_and_fix, args);
    va_end(args);
    harmless(line);
    if (audited_request)
        audit(open_audit(), audit_subject(audited_request), "refused", line);
    say(line);
    exit(EXIT_REFUSED);
}

/* Nothing is ever truncated, nor freed: the process soon execs or exits. */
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
