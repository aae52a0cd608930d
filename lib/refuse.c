#include "lib/refuse.h"
#include "lib/audit.h"
#include "lib/harmless.h"
#include <poll.h>
#include <stdarg.h>

const struct request *audited_request;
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

void refuse(const char *cause_and_fix, ...) {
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
    harmless(line);
    if (audited_request)
        audit(open_audit(), audit_subject(audited_request), "refused", line);
    say(line);
    exit(EXIT_REFUSED);
}
