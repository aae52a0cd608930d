/* The jail builder: what the launcher's child becomes once root is gone. It has the profile's ids,
 * the caller's stdin and stdout, and the caller's variables as data. Its refusals go to the
 * supervisor. Read build.c next. */
#include "build.h"
#include "messages.h"
#include "own-homes.h"
#include "permissions.h"

/* Root has no need to know which options go together. */
static void check_options(const struct request *request) {
    if (request->json && request->action == LAUNCH)
        refuse("usage", "--json needs --dry-run, --homes or --erase; see mcp-launcher --help");
    if (request->action == ERASE_HOME && same(request->instance, ""))
        refuse("usage", "--erase needs --instance, even for 'default'; --homes lists the names");
}

static void look_after_homes(struct plan *plan) {
    const struct request *request = &plan->request;
    read_manifest(&plan->manifest, format(MANIFEST_PATH, request->plugin), plan->handles.manifest);
    check_caller(&plan->manifest, request);
    wait_for_supervisor();
    if (request->action == LIST_HOMES)
        list_homes(plan);
    else
        erase_home(plan);
    must(fflush(stdout) == 0 && !ferror(stdout), "print the answer");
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
    if (builds_jail(&plan.request))
        build_jail(&plan);
    look_after_homes(&plan);
    return 0;
}
