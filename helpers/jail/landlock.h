/* What the loader is to ask of Landlock, and what must stand in for it on an older kernel. */
#pragma once
#include "lib/loader-config.h"
#include "plan.h"

enum { STOPS_TRUNCATION = 3 }; /* the first version that does */

long landlock_version(void);
void choose_landlock(struct loader_config *config, const struct plan *plan);
struct list writable_places(const struct plan *plan);
