/* The steps of a launch that read a manifest: the child's, then the supervisor's. */
#include "harness.h"
#include "supervisor/supervisor.h"

/* NOLINTBEGIN(bugprone-suspicious-include): the steps are static */
#include "jail.c"
#include "plan.c"
/* NOLINTEND(bugprone-suspicious-include) */

struct plan plan;
struct brief brief;
const struct hosts *hosts;
size_t fixed_mounts;

/* Through a file, as through the pipe. */
static void hand_over(char *const caller_environment[]) {
    static FILE *in;
    if (in)
        fclose(in);
    int fd = memory_file("", 0);
    send_brief(dup(fd), &plan, caller_environment);
    lseek(fd, 0, SEEK_SET);
    in = fdopen(fd, "r");
    brief = (struct brief){0};
    if (!receive_brief(&brief, in, "m"))
        abort();
}

void pretend_to_launch(void *pretence) {
    const struct pretence *given = pretence;
    plan = (struct plan){.request = request, .files = given->app == MOUNT_EMPTY_APP ? "" : "/m"};
    parse_manifest(&plan.manifest, PLUGIN_DIR "/m.conf", given->text, given->size);
    add(&plan, MOUNT_TMPFS, JAIL_HOME, NULL);
    plan_system(&plan);
    add(&plan, given->app, "/app", NULL);
    fixed_mounts = plan.mounts.count;
    hand_over(given->caller_environment);
    check_profile(&brief, request.profile.name);
    read_own_settings(&brief);
    check_placement(&request, &brief);
    for (size_t i = 0; i < brief.workspaces.count; i++)
        add_mount(&plan.mounts, brief.workspaces.items[i]);
    hosts = read_hosts(&brief.manifest, &request.profile);
}
