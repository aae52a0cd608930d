/* The audit log. Not syslog(3), which reads time zone files and can wait for ever. */
#pragma once
#include "lib/request.h"

/* A missing or stuck syslog loses events and stops nothing, so no error is reported. */
int open_audit(void);

/* The JSON members that every event has. Only names that passed their check are in a request. */
const char *audit_subject(const struct request *request);

/* The cause must be harmless(), and no longer than a refusal. */
void audit(int log, const char *subject, const char *operation, const char *cause);
