/* The input is a hostile text, on its way to a terminal and to the audit log. */
#include "fuzz.h"

static void refuse_with_it(void *hostile) {
    refuse("usage", "%s", (char *)hostile);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    start_afresh();
    size = strnlen((const char *)data, size);
    char *hostile = copy_of(data, size);
    const char *clean = harmless(copy_of(data, size));
    CHECK(is_printable(clean));
    CHECK(strlen(clean) == size); /* the logger counts on it */
    CHECK(same(clean, hostile) || !is_printable(hostile));

    check_report(attempt(refuse_with_it, hostile));

    /* The longest subject leaves the cause the least room. */
    request.profile = PROFILES[0];
    memset(request.plugin, '0', MAX_NAME);
    memset(request.instance, '0', MAX_NAME);
    request.caller_uid = (uid_t)-2;
    const char *cause = harmless(format("%.*s", MAX_REFUSAL, hostile));
    audit(-1, audit_subject(&request), "env_vars_blocked", "env-blocked", cause);
    check_event("env_vars_blocked", "env-blocked", cause);
    return 0;
}
