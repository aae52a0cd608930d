/* The plugin's stderr is hostile and the client may never read it, so a process of its own handles
 * it. The logger starts with the first byte: a quiet plugin costs nothing. We keep the pipe open,
 * so that without a logger the plugin loses only its lines. */
#pragma once
#include "launch.h"
#include <poll.h>

enum { STDERR_PIPES = 2 }; /* the plugin's, and the one for our own lines */

/* What to wait on, which is nothing while the logger runs; and what to do after the wait. */
void watch_stderr(const struct launch *launch, struct pollfd pipes[STDERR_PIPES]);
void attend_to_stderr(const struct launch *launch, const struct pollfd pipes[STDERR_PIPES]);

/* Returns the limit that the plugin's last errors point to, or LIMIT_COUNT. */
enum limit finish_stderr(const struct launch *launch);
