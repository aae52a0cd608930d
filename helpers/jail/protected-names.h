/* The `protect` lines that have a relative path. Each protects what the project has there now. */
#pragma once
#include "plan.h"

void protect_names(struct plan *plan, const struct mount *project);
