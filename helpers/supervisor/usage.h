/* What the jail uses, as seen through its own /proc and its capped folders. */
#pragma once
#include "launch.h"

void watch_usage(const struct launch *launch);

/* Whether a process is over the limit; if not, how soon one could be. */
bool is_over_memory(long limit_mb, int *look_again_ms);

/* By the processes that are there now, and the children that they have waited for. It errs upwards.
 */
long long bytes_written(void);

/* The path of a capped folder that is full, or NULL. */
const char *full_folder(void);

/* The descriptor of the one at that path, which outlasts the jail, or -1. */
int capped_folder(const char *path);
