/* A server may save a download in its working folder and report success, though that is in memory.
 */
#pragma once
#include "launch.h"

/* Once the sandbox is gone. */
void tell_of_lost_files(const struct launch *launch);
