/* What the plugin tries where nothing listens, as a raw socket in the jail sees it.
 *
 * On an address of the jail's own, the kernel refuses, and we see its reset. On any other the first
 * packet goes unanswered: see netns.c. We then either listen and send that packet again, or
 * refuse. The plugin has no raw socket, so the kernel has written every header that we read. */
#pragma once
#include "addresses.h"
#include "profiles.h"

int open_syn_watch(void);
void hear_attempt(int syn_watch, const struct hosts *hosts, const struct profile *profile);
