/* What nearly every file needs. Paths in capitals, such as PLUGIN_DIR, come from the Makefile. */
#pragma once
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PROGRAM "mcp-launcher"
#define COUNT(table) (sizeof(table) / sizeof((table)[0]))
#define PRINTF __attribute__((format(printf, 1, 2)))
#define PRINTF_AFTER_CODE __attribute__((format(printf, 2, 3)))

enum { EXIT_REFUSED = 125, EXIT_CANNOT_LOAD = 126, EXIT_NO_PLUGIN = 127 };
enum { MAX_REFUSAL = 1024, MAX_CODE = 24 };

static inline bool same(const char *one, const char *other) {
    return strcmp(one, other) == 0;
}
