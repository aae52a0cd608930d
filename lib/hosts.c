#include "lib/hosts.h"
#include <arpa/inet.h>

bool is_host_name(const char *name) {
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789._-");
    if (length == 0 || length > MAX_HOST_NAME || name[length] != '\0')
        return false;
    if (name[0] == '-' || name[0] == '.' || name[length - 1] == '.' || strstr(name, ".."))
        return false;
    struct in_addr address;
    return !inet_aton(name, &address);
}

/* A wildcard stands for one or more whole labels. It matches no address, nor localhost. */
bool matches_name(const struct host *line, const char *name) {
    if (line->kind != HOST_WILDCARD)
        return same(line->name, name);
    const char *last_label = strrchr(name, '.') ? strrchr(name, '.') + 1 : name;
    if (same(last_label, "localhost"))
        return false;
    const char *ending = line->name + 1; /* with its dot, or empty */
    size_t length = strlen(name), ending_length = strlen(ending);
    return is_host_name(name) && length > ending_length &&
        same(name + length - ending_length, ending);
}

bool is_allowed(const struct hosts *hosts, const char *name, uint16_t port) {
    for (const struct host *line = hosts->items; line < hosts->items + hosts->count; line++)
        if ((line->port == port || line->port == ANY_PORT) && matches_name(line, name))
            return true;
    return false;
}

bool is_named_by(const struct hosts *hosts, enum host_kind kind, const char *name) {
    for (const struct host *line = hosts->items; line < hosts->items + hosts->count; line++)
        if (line->kind == kind && matches_name(line, name))
            return true;
    return false;
}

bool has_wildcard(const struct hosts *hosts) {
    for (size_t i = 0; i < hosts->count; i++)
        if (hosts->items[i].kind == HOST_WILDCARD)
            return true;
    return false;
}

/* There is a thread for each connection, and perhaps the process that makes sockets. */
int relay_tasks(const struct hosts *hosts) {
    bool has_one_host = hosts->count == 1 && !has_wildcard(hosts) && hosts->listen_count == 0;
    return has_one_host ? 1 + HOST_CONNECTIONS : 2 + RELAY_CONNECTIONS;
}

char *spell(char text[MAX_SPELLING], const char *name, uint16_t port) {
    int length = snprintf(text, MAX_SPELLING, strchr(name, ':') ? "[%.255s]" : "%.255s", name);
    if (port != ANY_PORT)
        snprintf(text + length, MAX_SPELLING - length, ":%hu", port);
    return text;
}
