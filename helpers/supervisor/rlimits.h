/* The limits of the plugin's process, set from outside while it waits for the word to go. It has
 * inherited the caller's, as we have, and one that the caller has set lower stays so. */
#pragma once
#include "launch.h"

void limit_process(const struct launch *launch);
