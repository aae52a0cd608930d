/* The command line. It is read while root is still the saved uid. */
#pragma once
#include "lib/request.h"

/* Fills in what the caller asks for, or refuses. The jail builder sees that the options go
 * together. */
void parse_command_line(struct request *request, int argc, char *const argv[]);
