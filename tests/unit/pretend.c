/* The steps of a launch that read a manifest: the child's, then the supervisor's. */
#include "harness.h"

/* NOLINTBEGIN(bugprone-suspicious-include): the steps are static */
#include "jail.c"
#include "plan.c"
/* NOLINTEND(bugprone-suspicious-include) */

struct plan plan;
struct brief brief;
struct hosts hosts;
size_t fixed_mounts;

/* Through a file, as through the lifeline. */
static void hand_over(char *const caller_environment[]) {
    static FILE *lifeline;
    if (lifeline)
        fclose(lifeline);
    int fd = memory_file("", 0);
    send_brief(fd, &plan, caller_environment);
    lseek(fd, 0, SEEK_SET);
    lifeline = fdopen(fd, "r");
    brief = (struct brief){0};
    if (!receive_brief(&brief, lifeline, "m"))
        abort();
}

void pretend_to_launch(void *pretence) {
    const struct pretence *given = pretence;
    plan = (struct plan){.request = request, .files = ""};
    parse_manifest(&plan.manifest, PLUGIN_DIR "/m.conf", given->text, given->size);
    check_profile(&plan.manifest, request.profile.name);
    add(&plan, MOUNT_TMPFS, JAIL_HOME, NULL);
    plan_system(&plan);
    add(&plan, given->app, "/app", NULL);
    fixed_mounts = plan.mounts.count;
    plan_workspaces(&plan);
    hand_over(given->caller_environment);
    hosts = read_hosts(&brief.manifest, &request.profile);
}
