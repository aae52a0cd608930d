#include "store.h"
#include <endian.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/param.h>
#include <sys/xattr.h>

enum { STEPS_BELOW_STORE = 3, MAX_ACL_ENTRIES = 16 };

/* NULL unless the files are a version that `add` has filled. */
static const char *store_of(const char *files) {
    const char *last = basename(files);
    char *store = format("%s", files);
    for (int step = 0; step < STEPS_BELOW_STORE && strchr(store, '/'); step++)
        strrchr(store, '/')[0] = '\0';
    bool is_ours = same(last, "app") || same(last, "plugin.so");
    return is_ours && same(basename(store), ".versions") ? store : NULL;
}

const char *version_of(const char *files) {
    static const char allowed[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789.:+!_-";
    const char *store = strstr(files, "/.versions/");
    const char *folder = store ? strchr(store + strlen("/.versions/"), '/') : NULL;
    const char *dash = folder ? strchr(folder, '-') : NULL;
    return dash ? format("%.*s", (int)MIN(strspn(dash + 1, allowed), MAX_VERSION), dash + 1) : "";
}

static bool is_profile(uid_t uid) {
    for (size_t i = 0; i < COUNT(PROFILES); i++)
        if (uid == PROFILES[i].uid)
            return true;
    return false;
}

/* The owner is root. A mask lets nobody in. */
static bool lets_a_user_in(struct posix_acl_xattr_entry entry) {
    int tag = le16toh(entry.e_tag);
    if (tag == ACL_USER_OBJ || tag == ACL_MASK || entry.e_perm == 0)
        return false;
    return tag != ACL_USER || !is_profile(le32toh(entry.e_id));
}

/* A profile may enter, but a plugin sees its files only through a read-only mount. */
bool is_out_of_reach(const char *files) {
    struct {
        struct posix_acl_xattr_header header;
        struct posix_acl_xattr_entry entries[MAX_ACL_ENTRIES];
    } acl;
    const char *store = store_of(files);
    ssize_t size = store ? lgetxattr(store, "system.posix_acl_access", &acl, sizeof acl) : -1;
    if (size <= (ssize_t)sizeof acl.header)
        return false;
    for (size_t i = 0; i < (size - sizeof acl.header) / sizeof acl.entries[0]; i++)
        if (lets_a_user_in(acl.entries[i]))
            return false;
    return true;
}
