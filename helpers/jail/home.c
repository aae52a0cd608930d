#include "home.h"
#include "lib/trust.h"

/* No name holds a dot, so no two homes meet. No jail sees the folder that holds them. */
const char *home_on_host(const struct request *request) {
    return format(STATE_DIR "/%s/%u.%s.%s", request->profile.name, request->caller_uid,
        request->plugin, request->instance);
}

void plan_home(struct plan *plan) {
    struct stat folder;
    if (!exists_trusted(STATE_DIR, &folder))
        refuse("cannot make a home: " STATE_DIR " is missing; run 'sudo mcp-admin setup'");
    const char *home = home_on_host(&plan->request);
    add_mount(&plan->mounts, (struct mount){MOUNT_STATE, .path = JAIL_HOME, .source = home});
}

/* The plugin may have taken every permission from its home at its last launch. */
void make_home(const struct request *request) {
    const char *home = home_on_host(request);
    bool exists = mkdir(home, 0700) == 0 || errno == EEXIST;
    if (exists && chmod(home, 0700) == 0)
        return;
    if (errno == ENOSPC || errno == EDQUOT)
        refuse("cannot make %s: %m; free some space there", home);
    refuse("cannot make %s: %m; run 'sudo mcp-admin %s'", home, exists ? "doctor" : "setup");
}
