/* Takes the core's ways out of the process, so that the real refuse() runs and the test lives on.
 * The build renames those calls: see CAUGHT in tests/checks.mk. Shared with the fuzzers. */
#pragma once
#include "helpers.h"
#include "hosts.h"

extern struct request request;
extern char shown[4096], logged[8192]; /* the last line for stderr, and the last event for syslog */

/* Runs the step; returns the status that it refused with, or 0. */
int attempt(void (*step)(void *), void *argument);

/* With a NUL after it. */
char *copy_of(const void *bytes, size_t size);

/* Frees all that the core and copy_of() have allocated, and empties the request. */
void start_afresh(void);

/* ---- pretend.c: what a launch makes of a manifest, without the plugin's files ---- */

extern struct plan plan;
extern struct brief brief;
extern const struct hosts *hosts;
extern size_t fixed_mounts; /* how many of the plan's mounts come before the workspaces */

struct pretence {
    const char *text;
    size_t size;
    enum mount_kind app; /* what is at /app */
    char **caller_environment;
};

/* A step for attempt(). It fills in the four above, for the profile and caller in the request. */
void pretend_to_launch(void *pretence);
