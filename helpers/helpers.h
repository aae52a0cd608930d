/* The helpers are programs of their own. They never have privilege and no confinement depends on
 * them, which is why they are not part of the core. */
#pragma once
#include "launcher.h"

/* Allows this process only the named system calls, a list that ends with NULL, and opening files to
 * read them if `may_read` is set. The rest fail with ENOSYS. Exits if it cannot. */
void confine(const char *const calls[], bool may_read);

/* The subject is the launcher's audit_subject(). A status below 0 is left out. The cause must be
 * our own words: it is not escaped. */
void open_audit(const char *subject);
void send_audit(const char *operation, int status, const char *cause);
