/* Takes the core's ways out of the process, so that the real refuse() runs and the test lives on.
 * The build renames those calls: see CAUGHT in tests/checks.mk. Shared with the fuzzers. */
#pragma once
#include "lib/audit.h"
#include "lib/harmless.h"
#include "lib/text.h"

extern struct request request;
extern char shown[4096], logged[8192]; /* the last line for stderr, and the last event for syslog */
extern bool host_is_made_up;           /* until the attempt ends: see made-up-host.h */

/* Runs the step; returns the status that it refused with, or 0. */
int attempt(void (*step)(void *), void *argument);
_Noreturn void end_attempt(int status);

/* With a NUL after it. */
char *copy_of(const void *bytes, size_t size);

/* Frees all that the core and copy_of() have allocated, and empties the request. */
void start_afresh(void);
