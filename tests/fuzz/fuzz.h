/* What the fuzz targets share. */
#pragma once
#include "launcher.h"
#include <stdint.h>

#define CHECK(property) ((property) ? (void)0 : broken(#property))

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* caught.c */
extern char shown[4096], logged[4096]; /* the last line for stderr, and the last event for syslog */
int attempt(void (*step)(void));       /* the status that it refused with, or 0 */
char *copy_of(const void *bytes, size_t size); /* with a NUL; freed by the next start_afresh() */
void start_afresh(void);
_Noreturn void broken(const char *property);

/* refusal.c */
bool is_printable(const char *text);
void check_event(const char *operation, const char *cause);
const char *check_report(int status); /* returns the line, less the program's name */
void check_refusal(int status);
