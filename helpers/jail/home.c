#include "home.h"
#include "callers-homes.h"
#include "lib/home-marks.h"
#include "lib/trust.h"

/* No jail sees this folder. */
const char *homes_of_profile(const struct request *request) {
    return format(STATE_DIR "/%s", request->profile.name);
}

const char *home_name(const struct request *request, const char *instance) {
    return format(HOME_NAME, request->caller_uid, request->plugin, instance);
}

const char *home_on_host(const struct request *request) {
    return format("%s/%s", homes_of_profile(request), home_name(request, request->instance));
}

void check_state_folder(void) {
    struct stat folder;
    if (!exists_trusted(STATE_DIR, &folder))
        refuse("bad-install",
            "cannot make a home: " STATE_DIR " is missing; run 'sudo mcp-admin setup'");
}

/* A folder that the plugin has closed would end every launch, so a launch opens it again. */
static void check_size(struct plan *plan, const char *path, long limit_mb) {
    int home = open(path, O_PATH | O_DIRECTORY);
    if (home < 0) /* make_home() makes it, or says why it cannot */
        return;
    plan->home_size =
        measure_home(home, plan->request.action == LAUNCH ? OPEN_TO_READ : LEAVE_CLOSED);
    must(close(home) == 0, "close a folder");
    if (plan->home_size.bytes >= 2LL * limit_mb * MB)
        refuse("state-limit",
            "its home holds %lld MB, which is twice its limit or more; delete it with --erase, or "
            "raise state-mb in %s",
            plan->home_size.bytes / MB, plan->manifest.path);
}

void plan_home(struct plan *plan) {
    check_state_folder();
    const char *home = home_on_host(&plan->request);
    add_mount(&plan->mounts, (struct mount){MOUNT_STATE, .path = JAIL_HOME, .source = home});
    if (plan->manifest.limits[STATE_MB].value)
        check_size(plan, home, plan->manifest.limits[STATE_MB].value);
}

static void link_from_home(struct plan *plan, const struct mount *share) {
    const struct list *callers = &plan->manifest.callers;
    for (size_t i = 0; i < callers->count; i++) {
        const char *home = home_of_caller(callers->items[i]);
        if (!home || same(home, "") || !within(folder_of(share->source), home))
            continue;
        const char *link = format(JAIL_HOME "%s", share->source + strlen(home));
        add_mount(
            &plan->mounts, (struct mount){MOUNT_HOME_LINK, .path = link, .source = share->path});
        return;
    }
}

/* Programs look for such files as ~/.kube/config below $HOME. */
void plan_home_links(struct plan *plan) {
    const struct mounts *shares = &plan->manifest.shares;
    for (size_t i = 0; i < shares->count; i++)
        if (!shares->items[i].has_chosen_path && !shares->items[i].is_per_instance)
            link_from_home(plan, &shares->items[i]);
}

/* The plugin may have taken every permission from its home at its last launch. */
void make_home(const struct request *request) {
    const char *home = home_on_host(request);
    bool exists = mkdir(home, 0700) == 0 || errno == EEXIST;
    if (exists && chmod(home, 0700) == 0)
        return;
    if (exists && errno == ENOENT && lstat(home, &(struct stat){0}) != 0)
        refuse_erased_home();
    if (errno == ENOSPC || errno == EDQUOT)
        refuse("no-space", "cannot make %s: %m; free some space there", home);
    refuse("bad-install", "cannot make %s: %m; run 'sudo mcp-admin %s'", home,
        exists ? "doctor" : "setup");
}
