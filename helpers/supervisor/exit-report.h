/* Once the sandbox is gone: which limit, if any, ended the plugin. */
#pragma once
#include "launch.h"

enum cause {
    ENDED_BY_ITSELF,
    NOT_LOADED,
    CALLER_DIED,
    GRACE_RAN_OUT,
    TIMED_OUT,
    OUT_OF_MEMORY,
    OUT_OF_STATE,
    CLOSED_ITS_HOME,
    FIREWALL_LOST,
    CANNOT_WATCH
};

struct ending {
    enum cause cause;
    int status;
    enum limit complained_of;  /* what its stderr points to, or LIMIT_COUNT */
    const char *loaders_words; /* why it was not loaded */
};

/* Logs the exit, and says on stderr what ended the plugin if that was our doing. */
void report_exit(const struct launch *launch, struct ending ending);
