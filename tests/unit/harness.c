#include "harness.h"
#include <setjmp.h>
#include <stdarg.h>

struct request request;
struct plan plan;
char refusal[2048];
static jmp_buf way_back;
static int refusal_status;
static struct text {
    struct text *next;
    char *bytes;
} * texts;

int attempt(void (*step)(void *), void *argument) {
    refusal[0] = '\0';
    refusal_status = 0;
    if (setjmp(way_back) == 0)
        step(argument);
    return refusal_status;
}

void refuse(int status, const char *cause_and_fix, ...) {
    va_list args;
    va_start(args, cause_and_fix);
    vsnprintf(refusal, sizeof refusal, cause_and_fix, args);
    va_end(args);
    refusal_status = status;
    longjmp(way_back, 1);
}

void must(bool succeeded, const char *action) {
    if (!succeeded)
        refuse(EXIT_REFUSED, "cannot %s; fix", action);
}

char *format(const char *pattern, ...) {
    struct text *text = malloc(sizeof *text);
    va_list args;
    va_start(args, pattern);
    if (!text || vasprintf(&text->bytes, pattern, args) < 0)
        abort();
    va_end(args);
    text->next = texts;
    texts = text;
    return text->bytes;
}

void release_texts(void) {
    for (struct text *next; texts; texts = next) {
        next = texts->next;
        free(texts->bytes);
        free(texts);
    }
}
