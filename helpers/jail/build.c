#include "build.h"
#include "bwrap.h"
#include "dry-run.h"
#include "git.h"
#include "home.h"
#include "inspect.h"
#include "landlock.h"
#include "messages.h"
#include "permissions.h"
#include "placement.h"
#include "plugin-files.h"
#include "project.h"
#include "protected-names.h"
#include "shares.h"
#include "site-limits.h"
#include "system-files.h"
#include "variables.h"
#include "warnings.h"
#include "workspaces.h"

/* A plugin may have no files, if its manifest's command can do without. */
static void require_plugin(const struct plan *plan) {
    if (plan->files[0] == '\0' && !plan->manifest.command)
        refuse_absent_plugin(&plan->request);
}

/* Only a networked profile with no relay shares the host's network. Every other jail gets an empty
 * one. A relay obeys the profile's firewall rules. */
static void choose_network(struct plan *plan) {
    const struct setting *line = plan->manifest.network_line;
    if (line && !plan->request.profile.networked)
        refuse("wrong-profile", "%s: %s is only for external and local; launch under one of those",
            line->place, line->key);
    plan->shares_network = plan->request.profile.networked && !line;
}

static void plan_folders(struct plan *plan) {
    check_shares_have_callers(&plan->manifest);
    struct mount project = plan_project(plan);
    plan_workspaces(plan);
    if (plan->project) {
        protect_project(plan, &project);
        check_git_folder(plan, &project);
    }
    plan_home_links(plan);
}

void build_jail(struct plan *plan) {
    struct manifest *manifest = &plan->manifest;
    read_manifest(manifest, format(MANIFEST_PATH, plan->request.plugin), plan->handles.manifest);
    check_caller(manifest, &plan->request);
    check_profile(manifest, &plan->request);
    take_grants(manifest);
    take_network(manifest);
    apply_site_limits(manifest);

    /* The jail that every plugin has. */
    plan->landlock = landlock_version();
    plan_system_files(plan);
    plan_plugin_files(plan);

    /* Now, so that the supervisor can name a folder of the manifest's if we hang on it. */
    name_host_folders(plan);

    /* What the manifest adds. Only a home and a workspace let a plugin write the host's files. */
    check_placement(plan);
    require_plugin(plan);
    choose_network(plan);
    if (manifest->keeps_state)
        plan_home(plan);
    plan_folders(plan);
    inspect_files(plan);
    plan_scratch(plan);
    plan_runtime_files(plan);
    plan_variables(plan);
    give_warnings(plan);
    tell_supervisor(plan);

    /* This is the last step that a dry run shares. Nothing has been started yet. */
    struct list arguments = bwrap_arguments(plan);
    if (plan->request.action == DRY_RUN)
        print_dry_run(plan);
    if (manifest->keeps_state)
        make_home(&plan->request);
    start_jail(plan, arguments);
}
