#pragma once
#include "plan.h"

/* Prints the plan, as text for people or as JSON for programs, and exits. It never prints the value
 * of a variable. */
_Noreturn void print_dry_run(const struct plan *plan);
