/* Starts and ends helpers/relay/inbound.c, for `listen` lines. The plugin can do without. */
#pragma once
#include "launch.h"

/* Takes that helper's end of a socket to the relay, and closes it. */
void start_inbound(const struct launch *launch, int relay);
void end_inbound(void);
