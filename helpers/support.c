#include "helpers.h"
#include <time.h>

long long now_ms(void) {
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

char *read_text(int folder, const char *path) {
    static char text[64 * 1024];
    int fd = openat(folder, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    size_t size = 0;
    ssize_t more;
    while ((more = read(fd, text + size, sizeof text - 1 - size)) > 0)
        size += more;
    text[size] = '\0';
    close(fd);
    return more < 0 ? NULL : text;
}
