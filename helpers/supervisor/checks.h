/* What must hold of the host and the caller. Each of these returns or refuses. */
#pragma once
#include "launch.h"

void check_stdio(int fd);
void check_host(void);

/* Once the jail is built: its files are those that the manifest was for. */
void confirm_manifest(const struct launch *launch);
