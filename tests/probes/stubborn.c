/* Reports each signal that its handler gets, and never exits. */
#include "mcp_plugin.h"
#include <signal.h>
#include <unistd.h>

static void report(int number) {
    char line[] = {(char)('0' + number / 10), (char)('0' + number % 10), '\n'};
    if (write(1, line, sizeof line) < 0)
        return;
}

void mcp_main(void) {
    signal(SIGPIPE, SIG_IGN);
    signal(SIGHUP, report);
    signal(SIGINT, report);
    signal(SIGTERM, report);
    report(0);
    for (;;)
        pause();
}
