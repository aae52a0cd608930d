/* Trusted paths: those that nobody but root can change. A check returns or refuses. */
#pragma once
#include "lib/common.h"

void check_owner(const char *path, const struct stat *file);

/* False if there is no such file. Refuses one that anybody but root could have put there. */
bool exists_trusted(const char *path, struct stat *found);

/* The same, for a program that we are about to execute. */
void check_program(const char *path);
