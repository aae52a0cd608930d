/* The input is a hostile text, on its way to a terminal and to the audit log. */
#include "fuzz.h"

static const char *hostile;

static void refuse_with_it(void) {
    refuse(EXIT_REFUSED, "%s", hostile);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    start_afresh();
    size = strnlen((const char *)data, size);
    hostile = copy_of(data, size);
    const char *clean = harmless(copy_of(data, size));
    CHECK(is_printable(clean));
    CHECK(strlen(clean) == size); /* the logger counts on it */
    CHECK(same(clean, hostile) || !is_printable(hostile));

    check_report(attempt(refuse_with_it));

    /* The longest subject leaves the cause the least room. */
    request.profile = &PROFILES[0];
    request.plugin = request.instance = format("%0*d", MAX_NAME, 0);
    request.caller_uid = UINT_MAX - 1;
    audit("env_vars_blocked", clean);
    check_event("env_vars_blocked", clean);
    return 0;
}
