#include "permissions.h"

void check_caller(const struct manifest *manifest, const struct request *request) {
    uid_t caller = request->caller_uid;
    bool is_open_to_members = manifest->callers.count == 0;
    if (caller != 0 && !is_open_to_members && !is_caller(manifest, caller))
        refuse("not-a-caller", "%s: uid %u is not among its callers; ask root to add you",
            manifest->path, caller);
}

void check_profile(const struct manifest *manifest, const struct request *request) {
    if (!allows_profile(manifest, &request->profile))
        refuse("wrong-profile", "%s: %s is not among its profiles; use one that is",
            find_setting(manifest, "profiles")->place, request->profile.name);
}
