/* The audit log. Not syslog(3), which reads time zone files and can wait for ever. */
#pragma once
#include "lib/request.h"

enum { ESCAPE_LENGTH = 6, MAX_ESCAPED = ESCAPE_LENGTH * MAX_REFUSAL };

/* A missing or stuck syslog loses events and stops nothing, so no error is reported. */
int open_audit(void);

/* The JSON members that every event has. Only names that passed their check are in a request. */
const char *audit_subject(const struct request *request);

/* In these two, the text and the cause must be harmless(), and no longer than a refusal. A subject
 * may hold one escaped text. `escaped` must be all zeros. */
void escape_for_json(char escaped[MAX_ESCAPED + 1], const char *text);

/* The code is NULL if nothing was refused, denied or ended. Returns the event's JSON object, until
 * the next call. */
const char *audit(
    int log, const char *subject, const char *operation, const char *code, const char *cause);
