/* The head of the builder's message to the loader: see message.h. Four lists follow it: the
 * plugin's variables, its writable places, its one working folder, and its command, which is empty
 * for a library. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#define JAIL_PATH "PATH=/runtime/bin:/usr/local/bin:/usr/bin:/bin"

struct loader_config {
    int log, launcher; /* the loader has inherited these: see `handles` in request.h */
    struct {
        uint64_t files, ports, scopes;
    } landlock; /* what it is to restrict; zeros on a kernel without it */
    uint64_t read_rights, single_file_rights;
    bool unix_sockets;
    /* A caller can stop the supervisor but not pid 1, which therefore watches these two as well. */
    bool watches_rules;
    unsigned seconds_to_live; /* or 0 */
};
