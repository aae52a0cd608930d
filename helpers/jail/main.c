/* The jail builder: what the launcher's child becomes once root is gone. It has the profile's ids,
 * the caller's stdin and stdout, and the caller's variables as data. Its refusals go to the
 * supervisor. Read build.c next. */
#include "build.h"

int main(void) {
    static struct plan plan;
    struct hand_over given = take_over(&plan.caller_variables);
    plan.request = given.request;
    plan.handles = given.handles;

    /* A session of its own has no terminal, and is one process group for the supervisor to kill. */
    must(setsid() >= 0, "start a session");
    /* Of the handles, bwrap inherits the sandbox's ends of start_up and log, and the pidfd. The
     * manifest and the config's pipe are closed once used, and the others here. */
    must(close(given.handles.start_up[SUPERVISOR_END]) == 0, "close a socket");
    must(close(given.handles.config[SUPERVISOR_END]) == 0, "close a pipe");
    must(close(given.handles.log[SUPERVISOR_END]) == 0, "close a pipe");
    build_jail(&plan);
}
