/* What the launcher hands to the jail builder and to the supervisor. */
#pragma once
#include "profiles.h"

#define MANIFEST_PATH PLUGIN_DIR "/%s.conf" /* with the plugin's name */
#define HAND_OVER_FD "HAND_OVER_FD"         /* the variable that says where to read it */

enum { MAX_NAME = 48, MAX_WORKING_FOLDER = 1023 };

enum action { LAUNCH, DRY_RUN, LIST_HOMES, ERASE_HOME };

/* What the caller asks for. */
struct request {
    char working_folder[MAX_WORKING_FOLDER + 1]; /* only text, which nothing has checked */
    struct profile profile;
    char plugin[MAX_NAME + 1];
    char instance[MAX_NAME + 1];
    enum action action;
    bool json;
    uid_t caller_uid;
    pid_t caller_pid, launcher_pid;
    bool has_cgroup;
};

enum { SUPERVISOR_END, SANDBOX_END }; /* of a pipe, the ends that read and write */

/* What root leaves for the two processes. */
struct handles {
    int manifest;    /* or -1 */
    int all_cgroups; /* the folder that holds every sandbox's cgroup, or -1 */
    int start_up[2]; /* the child's stderr, and so bwrap's and the loader's: see start-up.h */
    int config[2];   /* for the builder's one message to the supervisor */
    int log[2];      /* the plugin's stderr */
    int notes[2];    /* our own lines for the caller's stderr, which no plugin can write to */
    int launcher;    /* a pidfd: pid 1 ends the jail when the launcher has gone */
    pid_t sandbox;   /* the child */
};

/* The head of a message: see message.h. Its one list is the caller's variables. */
struct hand_over {
    struct request request;
    struct handles handles;
};
