/* The versions that `mcp-admin add` has installed: .versions/PLUGIN/NUMBER-VERSION/app, or
 * plugin.so for app. plugin-files.c has seen that only root can change those folders. */
#pragma once
#include "lib/supervisor-config.h"

/* Whether no user but root could reach these files of a plugin, whoever owns them. */
bool is_out_of_reach(const char *files);

/* Empty if it is not known. It holds nothing that JSON must escape. */
const char *version_of(const char *files);
