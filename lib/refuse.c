#include "lib/refuse.h"
#include "lib/audit.h"
#include "lib/harmless.h"
#include <poll.h>
#include <stdarg.h>

const struct request *audited_request;
char *const *command_line;
bool may_have_root;

/* setreuid sets the saved uid too. */
void keep_only_real_uid(void) {
    close_range(3, ~0U, 0); /* all that root has opened */
    if (setreuid(getuid(), getuid()) != 0)
        _exit(EXIT_REFUSED);
}

/* A client that never reads stderr must not keep us waiting. */
void say(const char *line) {
    struct pollfd output = {.fd = STDERR_FILENO, .events = POLLOUT};
    if (poll(&output, 1, 500) != 0)
        fprintf(stderr, PROGRAM ": %s\n", line);
}

/* The parser may have refused before it came to that word. */
static bool asks_for_json(void) {
    for (char *const *word = command_line; word && *word; word++)
        if (same(*word, "--json"))
            return true;
    return false;
}

void tell_refusal(const char *code, const char *harmless_cause) {
    if (audited_request) {
        const char *subject = audit_subject(audited_request);
        const char *event = audit(open_audit(), subject, "refused", code, harmless_cause);
        if (asks_for_json())
            dprintf(STDOUT_FILENO, "%s\n", event);
    }
    char line[MAX_REFUSAL + sizeof " []" + MAX_CODE] = "";
    snprintf(line, sizeof line, "%s [%s]", harmless_cause, code);
    say(line);
}

void refuse(const char *code, const char *cause_and_fix, ...) {
    int error = errno;
    if (may_have_root)
        keep_only_real_uid();
    /* ---- Root ends here. ---- */
    errno = error; /* for %m */
    char line[MAX_REFUSAL] = "";
    va_list args;
    va_start(args, cause_and_fix);
    vsnprintf(line, sizeof line, cause_and_fix, args);
    va_end(args);
    tell_refusal(code, harmless(line));
    exit(EXIT_REFUSED);
}
