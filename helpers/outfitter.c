/* outfitter BWRAP ARGUMENT...: stands between the launcher and bwrap for a plugin with a command,
 * hosts, a home that is kept, workspaces or scratch folders. It adds their mounts, starts the
 * relay, and executes bwrap. A plugin that has none of them does not pay for this exec. */
#include "helpers.h"
#include <sys/prctl.h>

/* The arguments that must stay last: --remount-ro / -- LOADER */
enum { TAIL = 4 };

/* The relay learns from bwrap where the jail's network is, and answers with /etc/hosts. */
static void start_relay(struct list *argv) {
    int link[2];
    must(socketpair(AF_UNIX, SOCK_STREAM, 0, link) == 0, "make a socket");
    pid_t relay = fork();
    must(relay >= 0, "start the relay");
    if (relay == 0) {
        must(dup2(link[1], STDIN_FILENO) == STDIN_FILENO, "start the relay");
        execute((const char *[]){RELAY, NULL});
    }
    /* This closes the relay's end, and gives bwrap ours under two numbers. */
    must(dup2(link[0], link[1]) >= 0, "copy a descriptor");
    append(argv, "--info-fd");
    append(argv, format("%d", link[1]));
    append(argv, "--file");
    append(argv, format("%d", link[0]));
    append(argv, "/etc/hosts");
}

static void outfit(struct list *argv, const struct plan *plan, struct mount mount) {
    if (mount.kind == MOUNT_STATE)
        make_home(mount.source);
    if (is_workspace(&mount)) /* bwrap checks that what it mounts is what we opened */
        mount.source = format("%d", open_workspace(&mount, plan->request.profile.name));
    append_mount(argv, plan, &mount);
}

int main(int argc, char *argv[]) {
    static struct plan plan;
    static struct brief brief;
    if (argc < 2 + TAIL)
        refuse("the outfitter runs only under mcp-launcher; use that");
    must(prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) == 0, "turn off dumps");
    hear_from_supervisor(&plan, &brief);
    plan_additions(&plan, &brief);

    struct list arguments = {0};
    for (int i = 1; i < argc - TAIL; i++)
        append(&arguments, argv[i]);
    for (size_t i = 0; i < plan.mounts.count; i++)
        outfit(&arguments, &plan, plan.mounts.items[i]);
    if (plan.manifest.uses_relay)
        start_relay(&arguments);
    for (int i = argc - TAIL; i <= argc; i++) /* with the NULL at the end */
        append(&arguments, argv[i]);
    execute(arguments.items);
}
