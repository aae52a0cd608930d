/* Takes launcher.c's ways out of the process (see fuzz.mk), so that the real refuse() and audit()
 * run, and the fuzzer lives on. */
#include "fuzz.h"
#include <ftw.h>
#include <setjmp.h>
#include <stdarg.h>

char shown[4096], logged[4096];
static jmp_buf way_back;
static int exit_status;
static struct kept {
    struct kept *next;
    char *text;
} * kept;

void broken(const char *property) {
    fprintf(stderr, "broken property: %s\nstderr: %s\nsyslog: %s\n", property, shown, logged);
    abort();
}

static char *keep(char *text) {
    struct kept *entry = malloc(sizeof *entry);
    CHECK(entry && text);
    *entry = (struct kept){kept, text};
    kept = entry;
    return text;
}

char *copy_of(const void *bytes, size_t size) {
    return memcpy(keep(calloc(size + 1, 1)), bytes, size);
}

void start_afresh(void) {
    for (struct kept *next; kept; kept = next) {
        next = kept->next;
        free(kept->text);
        free(kept);
    }
    request = (struct request){.launcher_pid = getpid(), .caller_uid = 1000};
    *shown = *logged = '\0';
}

int attempt(void (*step)(void)) {
    exit_status = 0;
    if (setjmp(way_back) == 0)
        step();
    return exit_status;
}

_Noreturn void caught__exit(int status) { /* NOLINT: the name follows from _exit */
    CHECK(status != 0);
    exit_status = status;
    longjmp(way_back, 1);
}

int caught_fprintf(FILE *stream, const char *pattern, ...) {
    va_list args;
    va_start(args, pattern);
    int size = vsnprintf(shown, sizeof shown, pattern, args);
    va_end(args);
    CHECK(stream == stderr);
    return size;
}

int caught_vasprintf(char **text, const char *pattern, va_list args) {
    int size = vasprintf(text, pattern, args);
    CHECK(size >= 0);
    keep(*text);
    return size;
}

int caught_socket(int family, int type, int protocol) {
    (void)family, (void)type, (void)protocol;
    return -1;
}

ssize_t caught_sendto(
    int fd, const void *event, size_t size, int flags, const void *to, socklen_t to_size) {
    (void)fd, (void)flags, (void)to, (void)to_size;
    CHECK(size < sizeof logged && !memchr(event, '\0', size));
    *(char *)mempcpy(logged, event, size) = '\0';
    return (ssize_t)size;
}

/* In place of libc's: a runtime of /usr would have each input walk all of it. */
int nftw(const char *path, int (*visit)(const char *, const struct stat *, int, struct FTW *),
    int descriptors, int flags) {
    (void)path, (void)visit, (void)descriptors, (void)flags;
    return 0;
}
