/* What the fuzz targets share. */
#pragma once
#include "tests/unit/harness.h"
#include <stdint.h>

#define CHECK(property) ((property) ? (void)0 : broken(#property))

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* refusal.c */
_Noreturn void broken(const char *property);
bool is_printable(const char *text);
void check_event(const char *operation, const char *code, const char *cause);
const char *check_report(int status); /* returns the line, less the program's name */
void check_refusal(int status);
