#include "harness.h"
#include <setjmp.h>
#include <stdarg.h>

struct request request;
char shown[4096], logged[8192];
bool host_is_made_up;
static jmp_buf way_back;
static int exit_status;
static struct kept {
    struct kept *next;
    void *block;
} * kept;

static void *keep(void *block) {
    struct kept *entry = malloc(sizeof *entry);
    if (!entry || !block)
        abort();
    *entry = (struct kept){kept, block};
    kept = entry;
    return block;
}

char *copy_of(const void *bytes, size_t size) {
    return memcpy(keep(calloc(size + 1, 1)), bytes, size);
}

void start_afresh(void) {
    for (struct kept *next; kept; kept = next) {
        next = kept->next;
        free(kept->block);
        free(kept);
    }
    request = (struct request){.launcher_pid = getpid(), .caller_uid = 1000};
    audited_request = &request;
}

int attempt(void (*step)(void *), void *argument) {
    shown[0] = logged[0] = '\0';
    exit_status = 0;
    if (setjmp(way_back) == 0)
        step(argument);
    host_is_made_up = false;
    return exit_status;
}

void end_attempt(int status) {
    exit_status = status;
    longjmp(way_back, 1);
}

/* NOLINTBEGIN: the linker chooses these names. */
int __real_vasprintf(char **text, const char *pattern, va_list args);

_Noreturn void __wrap_exit(int status) {
    if (status == 0)
        abort();
    end_attempt(status);
}

int __wrap_fprintf(FILE *stream, const char *pattern, ...) {
    va_list args;
    va_start(args, pattern);
    int size = vsnprintf(shown, sizeof shown, pattern, args);
    va_end(args);
    if (stream != stderr)
        abort();
    return size;
}

int __wrap_vasprintf(char **text, const char *pattern, va_list args) {
    int size = __real_vasprintf(text, pattern, args);
    keep(size >= 0 ? *text : NULL);
    return size;
}

/* append() grows a list by one item at a time. */
void *__wrap_reallocarray(void *items, size_t count, size_t size) {
    void *larger = keep(calloc(count, size));
    return items ? memcpy(larger, items, (count - 1) * size) : larger;
}

int __wrap_close_range(unsigned first, unsigned last, int flags) {
    (void)first, (void)last, (void)flags;
    return 0;
}

int __wrap_socket(int family, int type, int protocol) {
    (void)family, (void)type, (void)protocol;
    return -1;
}

ssize_t __wrap_sendto(
    int fd, const void *event, size_t size, int flags, const void *to, socklen_t to_size) {
    (void)fd, (void)flags, (void)to, (void)to_size;
    if (size >= sizeof logged || memchr(event, '\0', size))
        abort();
    *(char *)mempcpy(logged, event, size) = '\0';
    return (ssize_t)size;
}
/* NOLINTEND */
