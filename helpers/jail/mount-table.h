/* Which folder a path names, as the kernel's table of mounts tells it. That needs no right to enter
 * the folder, which may lie in a closed home, and waits for no file system. No link is followed. */
#pragma once
#include <stdbool.h>

/* The device, and then the path from the top of its file system. */
const char *location_of(const char *path);

/* False once the folder behind that mount has been moved, deleted, unmounted or covered. */
bool shows_folder(const char *in_mount, const char *on_host);
