/* The supervisor's side of a start-up, in the order that lib/start-up.h gives. */
#pragma once
#include "launch.h"

/* Returns once the plugin, or in a dry run the builder, has been let go. Otherwise refuses. */
void start_up(struct launch *launch);

/* Ends the sandbox, and refuses with what it has said. */
_Noreturn void refuse_as_reported(struct launch *launch);
