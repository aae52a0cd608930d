/* The plugin's stderr is hostile and the client may never read it, so a process of its own handles
 * it. The logger starts with the first byte: a quiet plugin costs nothing. We keep the pipe open,
 * so that without a logger the plugin loses only its lines. */
#pragma once
#include "launch.h"

/* The descriptor to wait on, or -1 while the logger has it; and what to do when it has bytes. */
int unattended_stderr(const struct launch *launch);
void attend_to_stderr(const struct launch *launch);

/* Returns the limit that the plugin's last errors point to, or LIMIT_COUNT. */
enum limit finish_stderr(const struct launch *launch);
