#include "wanted.h"

/* Two lines may share one folder, and then one mount serves both. */
static void want(
    struct wanted_mounts *wanted, const struct mount *line, const char *folder, bool is_narrowed) {
    /* A launch has to make its instance's folder, and then mounts that read-only itself. */
    bool is_read_only = line->kind == MOUNT_RO_WORKSPACE && !line->is_per_instance;
    struct wanted_mount mount = {line, folder, mount_point(line, is_narrowed), is_read_only};
    for (size_t i = 0; i < wanted->count; i++) {
        if (same(mount.point, wanted->items[i].point)) {
            wanted->items[i].is_read_only &= mount.is_read_only;
            return;
        }
    }
    wanted->items[wanted->count++] = mount;
}

static bool is_single_file(const struct mount *share) {
    struct stat found;
    return share->kind == MOUNT_RO_WORKSPACE && lstat(share->source, &found) == 0 &&
        S_ISREG(found.st_mode) && !same(folder_of(share->source), "");
}

void list_wanted_mounts(struct wanted_mounts *wanted, const struct manifest *manifest) {
    for (size_t i = 0; i < manifest->shares.count; i++) {
        const struct mount *share = &manifest->shares.items[i];
        if (!share->is_per_instance && is_single_file(share))
            want(wanted, share, folder_of(share->source), true);
        else
            want(wanted, share, share->source, false);
    }
    for (size_t i = 0; i < manifest->trees.count; i++)
        want(wanted, &manifest->trees.items[i], manifest->trees.items[i].source, true);
}
