/* The builder's one message to each of the other programs of a launch. Nothing comes back. */
#pragma once
#include "plan.h"

/* The supervisor hears first which folders we are about to open, in case we hang on one. */
void name_host_folders(const struct plan *plan);
void tell_supervisor(const struct plan *plan);

/* As the loader would, so that nothing is printed or done if the supervisor refuses. */
void wait_for_supervisor(void);

/* Each of these gives a file in memory, for that program to inherit. */
int loader_config_file(const struct plan *plan);
int relay_config_file(const struct plan *plan);
int memory_file(const void *bytes, size_t size);
