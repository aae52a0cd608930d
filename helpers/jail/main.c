/* The jail builder: what the launcher's child becomes once root is gone. It has the profile's ids,
 * the caller's stdin and stdout, and the caller's variables as data. Its refusals go to the
 * supervisor. Read build.c next. */
#include "build.h"

/* Root has no need to know which options go together. */
static void check_options(const struct request *request) {
    if (request->json && !request->dry_run)
        refuse("usage", "--json needs --dry-run; see mcp-launcher --help");
}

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
    must(close(given.handles.notes[SUPERVISOR_END]) == 0, "close a pipe");
    must(fcntl(given.handles.notes[SANDBOX_END], F_SETFD, FD_CLOEXEC) == 0,
        "keep a pipe from bwrap");
    check_options(&plan.request);
    build_jail(&plan);
}
