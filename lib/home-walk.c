#include "lib/home-walk.h"
#include "lib/text.h"
#include <dirent.h>
#include <linux/openat2.h>
#include <sys/param.h>
#include <time.h>

enum { BLOCK_BYTES = 512 };

struct walk {
    bool deletes;
    enum closed_folders closed;
    int folder; /* where we are */
    struct level *level;
    long long bytes;
    const char *obstacle; /* the first entry that could not be read or deleted */
    int error;
};

/* One folder on the way down. */
struct level {
    struct level *above;
    char *name;
    struct stat self;
    struct list unvisited; /* the folders in it */
};

/* By its descriptor, so that a link that has just taken its name leads nowhere. */
static void allow_owner(int place, enum closed_folders closed) {
    const mode_t needed = closed == OPEN_TO_WRITE ? S_IRWXU : S_IRUSR | S_IXUSR;
    char path[sizeof "/proc/self/fd/" + 16];
    struct stat found;
    if (closed == LEAVE_CLOSED || fstat(place, &found) != 0 || (found.st_mode & needed) == needed)
        return;
    snprintf(path, sizeof path, "/proc/self/fd/%d", place);
    chmod(path, (found.st_mode & ALLPERMS) | needed);
}

int open_folder(int parent, const char *name, enum closed_folders closed, bool may_be_mount) {
    struct open_how how = {
        .flags = O_PATH | O_DIRECTORY | O_NOFOLLOW, .resolve = may_be_mount ? 0 : RESOLVE_NO_XDEV};
    int place = (int)syscall(SYS_openat2, parent, name, &how, sizeof how);
    if (place < 0)
        return -1;
    allow_owner(place, closed);
    int folder = openat(place, ".", O_RDONLY); /* that name shows that it can be entered, too */
    int error = errno;
    close(place);
    errno = error;
    return folder;
}

/* What has gone is no obstacle. Nor, to measuring, is a mount, or a folder that is now a file. */
static void note_failure(struct walk *walk, const char *name) {
    bool is_harmless = errno == ENOENT || (!walk->deletes && (errno == EXDEV || errno == ENOTDIR));
    if (is_harmless || walk->obstacle)
        return;
    walk->error = errno;
    walk->obstacle = format("%s", name);
}

/* A file with several names is shared out among them. A folder is counted once we are in it. */
static void visit(struct walk *walk, const char *name) {
    struct stat found;
    if (fstatat(walk->folder, name, &found, AT_SYMLINK_NOFOLLOW) != 0) {
        note_failure(walk, name);
        return;
    }
    if (S_ISDIR(found.st_mode))
        append(&walk->level->unvisited, format("%s", name));
    else if (!walk->deletes)
        walk->bytes += found.st_blocks * BLOCK_BYTES / (long long)MAX(found.st_nlink, 1);
    else if (unlinkat(walk->folder, name, 0) != 0)
        note_failure(walk, name);
}

static void visit_entries(struct walk *walk) {
    DIR *listing = fdopendir(dup(walk->folder));
    must(listing != NULL, "read a folder of a home");
    errno = 0;
    for (const struct dirent *entry; (entry = readdir(listing)); errno = 0)
        if (!same(entry->d_name, ".") && !same(entry->d_name, ".."))
            visit(walk, entry->d_name);
    if (errno != 0)
        note_failure(walk, walk->level->name);
    closedir(listing);
}

/* It takes the name over. */
static void go_down(struct walk *walk, char *name) {
    int inner = open_folder(walk->folder, name, walk->closed, false);
    if (inner < 0) {
        note_failure(walk, name);
        free(name);
        return;
    }
    struct level *level = malloc(sizeof *level);
    must(level != NULL, "allocate memory");
    *level = (struct level){.above = walk->level, .name = name};
    must(fstat(inner, &level->self) == 0, "examine a folder of a home");
    close(walk->folder);
    walk->folder = inner;
    walk->level = level;
    walk->bytes += level->self.st_blocks * BLOCK_BYTES;
    visit_entries(walk);
}

/* False if the folder has been moved or closed meanwhile, as we no longer know where we are. */
static bool go_up(struct walk *walk) {
    struct level *left = walk->level, *above = left->above;
    struct stat found;
    int outer = openat(walk->folder, "..", O_PATH);
    close(walk->folder);
    walk->folder = outer;
    if (outer < 0 || fstat(outer, &found) != 0)
        return false;
    if (found.st_dev != above->self.st_dev || found.st_ino != above->self.st_ino)
        return false;
    if (walk->deletes && unlinkat(outer, left->name, AT_REMOVEDIR) != 0)
        note_failure(walk, left->name);
    walk->level = above;
    free(left->unvisited.items);
    free(left->name);
    free(left);
    return true;
}

static void walk_home(struct walk *walk, int home) {
    walk->folder = dup(home);
    allow_owner(home, walk->closed); /* or not even "." can be looked up in it */
    go_down(walk, format("."));
    while (walk->level) {
        struct list *unvisited = &walk->level->unvisited;
        if (unvisited->count > 0)
            go_down(walk, (char *)unvisited->items[--unvisited->count]);
        else if (!walk->level->above || !go_up(walk))
            break;
    }
    close(walk->folder);
}

struct home_size measure_home(int home, enum closed_folders closed) {
    struct walk walk = {.closed = closed};
    clock_t began = clock();
    walk_home(&walk, home);
    return (struct home_size){.bytes = walk.bytes,
        .has_closed_folder = walk.obstacle != NULL,
        .cost_ms = (clock() - began) / (CLOCKS_PER_SEC / 1000)};
}

const char *empty_home(int home) {
    struct walk walk = {.deletes = true, .closed = OPEN_TO_WRITE};
    walk_home(&walk, home);
    errno = walk.error;
    return walk.obstacle;
}
