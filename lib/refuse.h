/* Saying no: one harmless line, and out. */
#pragma once
#include "lib/request.h"

extern const struct request *audited_request; /* NULL where the supervisor does the logging */
extern bool may_have_root;

/* Before we print and exit. A caller that is root stays root. */
void keep_only_real_uid(void);

void say(const char *line);
_Noreturn void refuse(const char *cause_and_fix, ...) PRINTF;

/* Inline, so that an analyser sees that it does not return from a failure. */
static inline void must(bool succeeded, const char *action) {
    if (!succeeded)
        refuse("cannot %s: %m; see DIAGNOSTICS in mcp-launcher(1)", action);
}
