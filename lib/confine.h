/* The helpers run outside the jail with a profile's uid, so each gives up what it does not need. */
#pragma once
#include "lib/common.h"

/* A resolver may also make sockets, and read the system's files. */
enum needs { NOTHING_MORE, THREADS, THREADS_AND_RESOLVER };

/* Allows this process only the named system calls, a list that ends with NULL, and those that it
 * needs besides. The rest fail with ENOSYS. */
bool confine(const char *const calls[], enum needs needs);
