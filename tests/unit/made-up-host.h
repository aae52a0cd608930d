/* Runs the real jail builder, as far as its exec of bwrap, on a host that is made up. There every
 * path is a folder of root's, but for the plugin's files, a name with a dot in /etc, which is a
 * file, and any path with "missing" in it. So a launch needs no root, and touches nothing. */
#pragma once
#include "harness.h"
#include "helpers/jail/plan.h"

#define SHARES_OF_PLUGIN STATE_DIR "/%s/.shares/m" /* with the profile's name */
#define EVERY_HOME "/home/u"

struct made_up_launch {
    const char *text; /* the manifest of the plugin, which is called m */
    size_t size;
    enum { PLUGIN_FOLDER, PLUGIN_LIBRARY, PLUGIN_WITHOUT_FILES } files;
    const char *const *caller_variables;
    long landlock;
};

/* A step for attempt(), for the profile and caller in the request. It fills in what follows. */
void run_builder(void *made_up_launch);

extern struct plan plan;
extern const char *const *executed; /* bwrap's arguments */
extern int supervisor_config_fd, notes_fd;

/* The limits' keys and ranges, as they were released. */
extern const struct range {
    const char *key;
    long least, most;
} RANGES[LIMIT_COUNT];

/* The path by which the builder opened that descriptor, or NULL. */
const char *path_opened_as(int fd);
