/* The variables that a plugin starts with. */
#pragma once
#include "plan.h"

void plan_variables(struct plan *plan);

/* What PWD names, once those are planned. */
const char *working_folder(const struct plan *plan);

/* The bytes that the jail's made-up cgroup files give, or 0 if Node is told by its options. */
long memory_shown_to_node(const struct manifest *manifest);

/* NULL unless the variable has that name. */
const char *value_of(const char *variable, const char *name);

/* Whether no caller may pass a variable of that name, even if the manifest lists it. */
bool is_blocked(const char *name);
