#include "callers-homes.h"
#include <pwd.h>

const char *home_of_caller(const char *uid) {
    const struct passwd *user = getpwuid((uid_t)strtoul(uid, NULL, 10));
    if (!user)
        return NULL;
    char real[PATH_MAX];
    return path_from("", realpath(user->pw_dir, real) ? real : user->pw_dir);
}
