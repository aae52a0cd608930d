/* The helpers' events in the audit log. A missing or stuck syslog loses them and stops nothing. */
#include "helpers.h"
#include <sys/un.h>

static const char *event_subject;
static int log_socket;

void open_audit(const char *subject) {
    static const struct sockaddr_un address = {AF_UNIX, "/dev/log"};
    event_subject = subject;
    log_socket = socket(AF_UNIX, SOCK_DGRAM, 0);
    setsockopt(
        log_socket, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){0, 200000}, sizeof(struct timeval));
    if (connect(log_socket, (const void *)&address, sizeof address) != 0)
        log_socket = -1;
}

void send_audit(const char *operation, int status, const char *cause) {
    char member[24] = "", event[1024];
    if (status >= 0)
        snprintf(member, sizeof member, "\"status\":%d,", status);
    int size = snprintf(event, sizeof event, AUDIT_HEAD "%s\"cause\":\"%s\"}", operation,
        event_subject, member, cause);
    if (size < (int)sizeof event)
        send(log_socket, event, size, 0);
}
