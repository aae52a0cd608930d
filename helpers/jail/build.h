/* The one place where a manifest becomes a jail. */
#pragma once
#include "plan.h"

/* The plan comes with its request, its handles and the caller's variables. This executes bwrap, or
 * prints a dry run, or refuses. */
_Noreturn void build_jail(struct plan *plan);
