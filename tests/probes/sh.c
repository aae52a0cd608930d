/* A plugin that runs the shell script on its stdin, so that a test can try anything in the jail. */
#include "mcp_plugin.h"
#include <stdlib.h>
#include <unistd.h>

void mcp_main(void) {
    execl("/bin/sh", "sh", "-s", (char *)NULL);
    exit(99);
}
