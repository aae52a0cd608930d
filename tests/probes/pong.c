/* The least that a plugin can do: answer each line. Also built as a program, for other jails. */
#include "mcp_plugin.h"
#include <unistd.h>

void mcp_main(void) {
    static const char reply[] = "{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{}}\n";
    char request[4096];
    while (read(0, request, sizeof request) > 0 && write(1, reply, sizeof reply - 1) > 0)
        continue;
}

int main(void) {
    mcp_main();
}
