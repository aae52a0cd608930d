/* The plugin's own files, at /app. */
#pragma once
#include "plan.h"

_Noreturn void refuse_absent_plugin(const struct request *request);

/* Also fills in the plan's `files`. */
void plan_plugin_files(struct plan *plan);

void plan_scratch(struct plan *plan);
