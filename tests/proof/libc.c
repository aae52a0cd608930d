/* The rest of libc that the setuid program uses. Each function touches at least the memory that the
 * real one may, so a bad argument raises an alarm. */
#include "world.h"
#include <signal.h>
#include <stdarg.h>

int *__errno_location(void) {
    static int error;
    return &error;
}

static int sign_of_order(const char *one, const char *other, size_t most) {
    for (size_t i = 0; i < most; i++) {
        if (one[i] != other[i])
            return (unsigned char)one[i] < (unsigned char)other[i] ? -1 : 1;
        if (other[i] == '\0')
            return 0;
    }
    return 0;
}

int strncmp(const char *one, const char *other, size_t most) {
    int sign = sign_of_order(one, other, most);
    if (sign == 0)
        return 0;
    return sign < 0 ? -1 - (any_int & 0x7fffffff) : 1 + (any_int & 0x3fffffff);
}

int strcmp(const char *one, const char *other) {
    return strncmp(one, other, (size_t)-1);
}

char *strchr(const char *text, int wanted) {
    for (; *text != (char)wanted; text++)
        if (*text == '\0')
            return NULL;
    return (char *)text;
}

/* Where any text is possible, so is any length up to the text's. */
size_t strspn(const char *text, const char *allowed) {
    size_t length = strlen(text);
    (void)strlen(allowed);
    if (PART != EXECS_ARE_REACHED) {
        size_t span = any_uid;
        ASSUME(span <= length);
        return span;
    }
    size_t span = 0;
    while (span < length && strchr(allowed, text[span]))
        span++;
    return span;
}

char *strncpy(char *copy, const char *text, size_t size) {
    (void)strnlen(text, size);
    fill_with_anything(copy, size);
    return copy;
}

int clearenv(void) {
    return fails() ? -1 : 0;
}

int sigfillset(sigset_t *signals) {
    static volatile sigset_t any_set;
    *signals = any_set;
    return 0;
}

/* ---- Formatted text ---- */

static void read_arguments(const char *format, va_list args) {
    for (const char *at = format; *at != '\0'; at++) {
        if (*at != '%')
            continue;
        for (at++; *at == '.' || *at == '*' || (*at >= '0' && *at <= '9'); at++)
            if (*at == '*')
                (void)va_arg(args, int);
        //@ assert *at == 's' || *at == 'd' || *at == 'u' || *at == 'x' || *at == 'm';
        if (*at == 's')
            (void)strlen(va_arg(args, const char *));
        else if (*at != 'm')
            (void)va_arg(args, int);
    }
}

static void maybe_clear(char *byte) {
    if (any_int)
        *byte = '\0';
}

/* It writes anything, but into the last byte only a NUL. */
int vsnprintf(char *text, size_t size, const char *format, va_list args) {
    read_arguments(format, args);
    //@ assert size > 0;
    fill_with_anything(text, size - 1);
    maybe_clear(text + size - 1);
    return PART == EXECS_ARE_REACHED ? 0 : any_int;
}

int snprintf(char *text, size_t size, const char *format, ...) {
    va_list args;
    va_start(args, format);
    int length = vsnprintf(text, size, format, args);
    va_end(args);
    return length;
}

static int print(const char *format, va_list args) {
    check_uids_for_input_or_output();
    read_arguments(format, args);
    return any_int;
}

int fprintf(FILE *stream, const char *format, ...) {
    //@ assert \valid(stream);
    va_list args;
    va_start(args, format);
    int length = print(format, args);
    va_end(args);
    return length;
}

int dprintf(int fd, const char *format, ...) {
    va_list args;
    va_start(args, format);
    int length = print(format, args);
    va_end(args);
    return length;
}

/* ---- Streams ---- */

static FILE streams[2];
FILE *stderr = &streams[0];

FILE *fdopen(int fd, const char *mode) {
    return fails() ? NULL : &streams[1];
}

size_t fwrite(const void *bytes, size_t size, size_t count, FILE *stream) {
    check_uids_for_input_or_output();
    //@ assert \valid(stream) && \valid_read((char *)bytes + (0 .. size * count - 1));
    size_t written = fails() ? any_uid : count;
    ASSUME(written <= count);
    return written;
}

int fseek(FILE *stream, long offset, int whence) {
    check_uids_for_input_or_output();
    //@ assert \valid(stream);
    return fails() ? -1 : 0;
}
