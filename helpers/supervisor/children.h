/* The processes below the supervisor. */
#pragma once
#include "launch.h"

/* In a new child of ours: gives up the caller's uid, and all descriptors above stderr. */
void become_profile(void);

/* Kills all that is left, and returns the sandbox's status as a shell would give it. */
int end_sandbox(struct launch *launch);
