/* Telling a start-up that is stuck from one that is slow, and finding what it is stuck on. */
#pragma once
#include "launch.h"

/* A number that changes for as long as the start-up is getting anywhere. */
long long work_done(const struct launch *launch);
_Noreturn void refuse_stalled(const struct launch *launch);
