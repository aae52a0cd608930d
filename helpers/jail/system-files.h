/* What a jail gets of the host's system, and the few files that are made up for it. */
#pragma once
#include "plan.h"

/* Those that every jail has. */
void plan_system_files(struct plan *plan);

/* Those for a command and for the relay. They give way to a workspace. */
void plan_runtime_files(struct plan *plan);
