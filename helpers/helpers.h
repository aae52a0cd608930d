/* The helpers are programs of their own. They never have privilege and the jail holds without
 * them, which is why they are not part of the core. */
#pragma once
#include "launcher.h"

/* Allows this process only the named system calls, a list that ends with NULL; the rest fail with
 * ENOSYS. One that `resolves` names may also start threads, make sockets and read the system's
 * files. */
bool confine(const char *const calls[], bool resolves);

/* The subject is the launcher's audit_subject(). A status below 0 is left out. The cause must be
 * our own words: it is not escaped. */
void open_audit(const char *subject);
void send_audit(const char *operation, int status, const char *cause);
