/* Saying no: one harmless line, and out. */
#pragma once
#include "lib/request.h"

extern const struct request *audited_request; /* NULL where the supervisor does the logging */
extern char *const *command_line;             /* if it has --json, a refusal is printed so too */
extern bool may_have_root;

/* Before we print and exit. A caller that is root stays root. */
void keep_only_real_uid(void);

void say(const char *line);

/* Programs rely on the codes, which CODES in mcp-launcher(1) lists. Never rename one. */
void tell_refusal(const char *code, const char *harmless_cause);
_Noreturn void refuse(const char *code, const char *cause_and_fix, ...) PRINTF_AFTER_CODE;

/* Inline, so that an analyser sees that it does not return from a failure. */
static inline void must(bool succeeded, const char *action) {
    if (!succeeded)
        refuse("system-error", "cannot %s: %m; see DIAGNOSTICS in mcp-launcher(1)", action);
}
