/* A kept home while its plugin runs: it is marked as in use, and held to state-mb. */
#pragma once
#include "launch.h"

/* Before the plugin starts. It refuses a home that is being erased. */
void hold_home(const struct launch *launch);

/* bwrap mounts the home before we can hold it, and its words tell if it had gone by then. */
void refuse_if_home_was_erased(const struct launch *launch, const char *report);

/* Records that it was used until now. */
void note_use_of_home(void);

/* A walk can be slow, so a child takes it. This starts one if that is due, and returns the
 * descriptor on which it answers, or -1. */
int look_at_home(struct launch *launch);

enum home_verdict { HOME_FITS, HOME_TOO_LARGE, HOME_CLOSED };

/* Once that descriptor is ready. */
enum home_verdict hear_of_home(struct launch *launch);
