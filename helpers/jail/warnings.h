/* What is allowed, but would spoil a secret or hide a setting without anybody seeing why. A
 * manifest can write `:=` to say that it means such a value. */
#pragma once
#include "plan.h"

/* They go to the plugin's stderr. No value is repeated. */
void give_warnings(const struct plan *plan);

/* One line on the plugin's stderr, which the caller sees only if the launch is not refused. */
void give_warning(const struct plan *plan, const char *line);
