#include "lib/audit.h"
#include <sys/socket.h>
#include <sys/un.h>

#define HEAD "<86>" PROGRAM ": " /* 86 stands for authpriv.info */
#define CODE_MEMBER ",\"code\":\"%s\""

int open_audit(void) {
    const struct timeval patience = {.tv_usec = 200000};
    int log = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    setsockopt(log, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    return log;
}

const char *audit_subject(const struct request *request) {
    static char text[256];
    snprintf(text, sizeof text,
        "\"pid\":%d,\"caller_uid\":%u,\"profile\":\"%s\",\"plugin\":\"%s\",\"instance\":\"%s\"",
        request->launcher_pid, request->caller_uid, request->profile.name, request->plugin,
        request->instance);
    return text;
}

void escape_for_json(char escaped[MAX_ESCAPED + 1], const char *text) {
    size_t length = strnlen(text, MAX_REFUSAL);
    size_t size = 0;
    for (size_t i = 0; i < length && size <= MAX_ESCAPED - ESCAPE_LENGTH; i++) {
        if (strchr("\"\\\t", text[i])) {
            snprintf(escaped + size, ESCAPE_LENGTH + 1, "\\u%04x", text[i]);
            size += ESCAPE_LENGTH;
        } else {
            escaped[size++] = text[i];
        }
    }
}

const char *audit(
    int log, const char *subject, const char *operation, const char *code, const char *cause) {
    static char event[512 + 2 * MAX_ESCAPED];
    const struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = "/dev/log"};
    char escaped[MAX_ESCAPED + 1] = "";
    char member[sizeof CODE_MEMBER + MAX_CODE] = "";
    escape_for_json(escaped, cause);
    if (code)
        snprintf(member, sizeof member, CODE_MEMBER, code);
    snprintf(event, sizeof event, HEAD "{\"operation\":\"%.32s\",%s%s,\"cause\":\"%s\"}", operation,
        subject, member, escaped);
    sendto(log, event, strlen(event), 0, (const struct sockaddr *)&address, sizeof address);
    return event + strlen(HEAD);
}
