/* How a launch and --erase keep out of each other's way. Each marks the home's folder, and only
 * then looks for the other's mark. A mark is a lock on one byte, so it needs no room on the disk,
 * and ends with its process. Unlike flock(2), it can be seen without being taken. */
#pragma once
#include "lib/refuse.h"

enum mark { IN_USE, BEING_ERASED };

static inline bool set_mark(int home, enum mark mark) {
    struct flock lock = {.l_type = F_RDLCK, .l_start = mark, .l_len = 1};
    return fcntl(home, F_OFD_SETLK, &lock) == 0;
}

/* If in doubt, it has. */
static inline bool has_mark(int home, enum mark mark) {
    struct flock lock = {.l_type = F_WRLCK, .l_start = mark, .l_len = 1};
    return fcntl(home, F_OFD_GETLK, &lock) != 0 || lock.l_type != F_UNLCK;
}

static inline _Noreturn void refuse_erased_home(void) {
    refuse("try-again", "its home is being erased; launch the plugin again");
}
