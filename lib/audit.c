/* One event for the audit log. The supervisor sends them all, except a refusal that comes before
 * there is a supervisor. Not syslog(3), which reads time zone files and can wait for ever. */
#include "launcher.h"
#include <sys/un.h>

/* A missing or stuck syslog loses events and stops nothing, so no error is checked here. */
int open_audit(void) {
    const struct timeval patience = {.tv_usec = 200000};
    int log = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    setsockopt(log, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    return log;
}

/* The JSON members that every event has. Only names that passed their check are in a request. */
const char *audit_subject(const struct request *request) {
    static char text[256];
    snprintf(text, sizeof text,
        "\"pid\":%d,\"caller_uid\":%u,\"profile\":\"%s\",\"plugin\":\"%s\",\"instance\":\"%s\"",
        request->launcher_pid, request->caller_uid, request->profile.name, request->plugin,
        request->instance);
    return text;
}

/* The cause must be harmless(), and no longer than a refusal. 86 stands for authpriv.info. */
void audit(int log, const char *subject, const char *operation, const char *cause) {
    const struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = "/dev/log"};
    char event[512 + 6 * MAX_REFUSAL]; /* under 512 around the cause, and 6 to an escape */
    int size = sprintf(
        event, "<86>" PROGRAM ": {\"operation\":\"%.32s\",%.320s,\"cause\":\"", operation, subject);
    for (size_t i = 0; cause[i] && i < MAX_REFUSAL; i++) {
        if (cause[i] == '"' || cause[i] == '\\' || cause[i] == '\t')
            size += sprintf(event + size, "\\u%04x", cause[i]);
        else
            event[size++] = cause[i];
    }
    size += sprintf(event + size, "\"}");
    sendto(log, event, size, 0, (const struct sockaddr *)&address, sizeof address);
}
