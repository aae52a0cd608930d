/* Saying no: one harmless line, and out. Running out of memory is a refusal too. */
#include "launcher.h"
#include <poll.h>
#include <stdarg.h>

const struct request *audited_request;
bool may_have_root;

/* UTF-8 sorts as its characters do, so these compare as bytes. Within a row, all characters have
 * the same length. */
static const struct range {
    const char *first, *last;
} PRINTABLE[] = {
    /* Left out: the control characters, apart from tab. */
    {"\t", "\t"},
    {" ", "~"},
    {u8"\u00a0", u8"\u07ff"},
    {u8"\u0800", u8"\u2027"},
    /* Left out: 2028 to 202E, which break a line or override its direction. */
    {u8"\u202f", u8"\u2065"},
    /* Left out: 2066 to 2069, which isolate a direction. */
    {u8"\u206a", u8"\ud7ff"},
    /* Left out: the surrogates. */
    {u8"\ue000", u8"\uffff"},
    {u8"\U00010000", u8"\U0010ffff"},
};

static bool starts_in_range(const char *text, struct range range) {
    size_t length = strlen(range.first);
    if (strncmp(text, range.first, length) < 0 || strncmp(text, range.last, length) > 0)
        return false;
    for (size_t i = 1; i < length; i++)
        if ((text[i] & 0xc0) != 0x80) /* each later byte of a character is 10xxxxxx */
            return false;
    return true;
}

/* The length of the printable character that starts the text, or 0. */
static size_t printable_length(const char *text) {
    for (size_t i = 0; i < COUNT(PRINTABLE); i++)
        if (starts_in_range(text, PRINTABLE[i]))
            return strlen(PRINTABLE[i].first);
    return 0;
}

/* Leaves one line of valid UTF-8, of the same length, that a terminal only displays. */
char *harmless(char *text) {
    char *at = text;
    while (*at != '\0') {
        if (printable_length(at) == 0)
            *at = '?';
        at += printable_length(at);
    }
    return text;
}

bool is_harmless(const char *text) {
    char *copy = format("%s", text);
    return same(text, harmless(copy));
}

/* A client that never reads stderr must not keep us waiting. */
void say(const char *line) {
    struct pollfd output = {.fd = STDERR_FILENO, .events = POLLOUT};
    if (poll(&output, 1, 500) != 0)
        fprintf(stderr, PROGRAM ": %s\n", line);
}

/* Before we print and exit. setreuid sets the saved uid too. A caller that is root stays root. */
void keep_only_real_uid(void) {
    close_range(3, ~0U, 0); /* all that root has opened */
    if (setreuid(getuid(), getuid()) != 0)
        _exit(EXIT_REFUSED);
}

void refuse(const char *cause_and_fix, ...) {
    int error = errno;
    if (may_have_root)
        keep_only_real_uid();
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
