#include "home.h"
#include "callers-homes.h"
#include "lib/trust.h"

/* No name holds a dot, so no two homes meet. No jail sees the folder that holds them. */
const char *home_on_host(const struct request *request) {
    return format(STATE_DIR "/%s/%u.%s.%s", request->profile.name, request->caller_uid,
        request->plugin, request->instance);
}

void plan_home(struct plan *plan) {
    struct stat folder;
    if (!exists_trusted(STATE_DIR, &folder))
        refuse("bad-install",
            "cannot make a home: " STATE_DIR " is missing; run 'sudo mcp-admin setup'");
    const char *home = home_on_host(&plan->request);
    add_mount(&plan->mounts, (struct mount){MOUNT_STATE, .path = JAIL_HOME, .source = home});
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
        if (!shares->items[i].has_chosen_path)
            link_from_home(plan, &shares->items[i]);
}

/* The plugin may have taken every permission from its home at its last launch. */
void make_home(const struct request *request) {
    const char *home = home_on_host(request);
    bool exists = mkdir(home, 0700) == 0 || errno == EEXIST;
    if (exists && chmod(home, 0700) == 0)
        return;
    if (errno == ENOSPC || errno == EDQUOT)
        refuse("no-space", "cannot make %s: %m; free some space there", home);
    refuse("bad-install", "cannot make %s: %m; run 'sudo mcp-admin %s'", home,
        exists ? "doctor" : "setup");
}
