/* All that the supervisor knows of its one launch. */
#pragma once
#include "lib/start-up.h"
#include "lib/supervisor-config.h"
#include "lib/support.h"

enum { EXIT_TIMEOUT = 124, TICK_MS = 500, STALL_SECONDS = 10 };

struct launch {
    struct request request;
    struct handles handles;
    struct list host_folders; /* what the start-up may hang on */
    struct supervisor_config config;
    struct probe probes[FAMILIES];
    int audit_log;
    int sandbox_fd, caller_fd, signals_fd; /* caller_fd is -1 if it cannot be watched */
    pid_t plugin;                          /* as we number it, once it is ready */
    int plugin_fd;
    pid_t task; /* a child of ours that is at work, or 0 */
    bool started;
};

/* 0 means no limit. */
static inline long limit_of(const struct launch *launch, enum limit limit) {
    return launch->config.limits[limit].value;
}
