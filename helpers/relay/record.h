/* What a plugin has reached and been denied, in a file that all its launches under a profile share.
 * It lies beside the homes, where no jail sees it. plugin/host_record.py in mcp-admin reads it.
 * Nothing depends on it, so an error only loses a count. */
#pragma once
#include "lib/request.h"
#include <stdint.h>

enum outcome { REACHED = 1, FAILED, UNLISTED, FORBIDDEN };

void open_record(const struct request *request);
void record(const char *name, uint16_t port, enum outcome outcome);
