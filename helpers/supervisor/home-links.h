/* Links in the plugin's home, by which programs find a share where they look for it. */
#pragma once
#include "launch.h"

/* From inside the jail's namespaces. What is in the way stays, and a line on stdout says so. */
void make_home_links(const struct launch *launch);
