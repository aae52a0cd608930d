#include "denials.h"
#include "lib/audit.h"
#include "lib/support.h"
#include <pthread.h>
#include <stdarg.h>

enum { BURST = 10, MS_FOR_EACH = 3000, REMEMBERED = 1024, HTTPS_PORT = 443 };

static struct request launch;
static int callers_log, audit_log;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* If nobody takes our lines, we must lose them, and not be held up. */
bool open_denials(const struct request *request, int notes) {
    launch = *request;
    /* With a stuck syslog, a whole burst must not hold up our watch on the rules. */
    const struct timeval patience = {.tv_usec = 20000};
    audit_log = open_audit();
    setsockopt(audit_log, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    callers_log = notes;
    return fcntl(notes, F_SETFL, O_NONBLOCK) == 0;
}

static void publish(const char *code, const char *line) {
    audit(audit_log, audit_subject(&launch), "host_denied", code, line);
    dprintf(callers_log, PROGRAM ": %s [%s]\n", line, code);
}

static bool has_turn(void) {
    static long long booked_until;
    static bool has_warned;
    long long now = now_ms();
    if (booked_until < now)
        booked_until = now;
    bool is_in_time = booked_until < now + (long long)BURST * MS_FOR_EACH;
    if (is_in_time) {
        booked_until += MS_FOR_EACH;
    } else if (!has_warned) {
        char line[MAX_REFUSAL];
        snprintf(line, sizeof line, "too many denials to tell each; see 'sudo mcp-admin hosts %s'",
            launch.plugin);
        publish("host-denied", line);
        has_warned = true;
    }
    return is_in_time;
}

static bool was_told(const uint64_t told[], uint64_t line_hash) {
    for (size_t i = 0; i < REMEMBERED; i++)
        if (told[i] == line_hash)
            return true;
    return false;
}

static PRINTF_AFTER_CODE void tell(const char *code, const char *pattern, ...) {
    static uint64_t told[REMEMBERED];
    static size_t told_count;
    char line[MAX_REFUSAL];
    va_list args;
    va_start(args, pattern);
    vsnprintf(line, sizeof line, pattern, args);
    va_end(args);
    pthread_mutex_lock(&lock);
    if (!was_told(told, hash(1, line)) && has_turn()) {
        told[told_count++ % REMEMBERED] = hash(1, line);
        publish(code, line);
    }
    pthread_mutex_unlock(&lock);
}

void tell_unlisted(const char *name, uint16_t port) {
    char shown[MAX_SPELLING], option[MAX_SPELLING];
    tell("host-denied",
        "denied %s, which is not among its hosts; to allow it%s, run 'sudo mcp-admin set %s "
        "--host=%s'",
        spell(shown, name, port), port ? "" : " on port 443", launch.plugin,
        spell(option, name, port == HTTPS_PORT ? ANY_PORT : port));
}

void tell_bad_name(void) {
    tell("lookup-denied",
        "denied a look-up of something that is no host name; no line can allow that");
}

void tell_no_such_records(void) {
    tell("lookup-denied",
        "denied a look-up of SRV or TXT records, which no line can allow; if the plugin needs "
        "them, as for mongodb+srv://, give it the servers' own names instead");
}

static const char *as_text(const union address *address, char text[INET6_ADDRSTRLEN]) {
    if (address->any.sa_family == AF_INET)
        return inet_ntop(AF_INET, &address->v4.sin_addr, text, INET6_ADDRSTRLEN);
    return inet_ntop(AF_INET6, &address->v6.sin6_addr, text, INET6_ADDRSTRLEN);
}

static bool is_in(const union address *address, const char *prefix, int length) {
    return (ntohl(address->v4.sin_addr.s_addr ^ inet_addr(prefix)) >> (32 - length)) == 0;
}

/* The profile that is meant for the address, or NULL: a cloud's own services are for neither. */
static const char *profile_for(const union address *address) {
    if (address->any.sa_family == AF_INET6) {
        const struct in6_addr *v6 = &address->v6.sin6_addr;
        if (IN6_IS_ADDR_LOOPBACK(v6) || (v6->s6_addr[0] & 0xfe) == 0xfc)
            return "local";
        return (v6->s6_addr[0] & 0xe0) == 0x20 ? "external" : NULL;
    }
    if (is_in(address, "127.0.0.0", 8) || is_in(address, "10.0.0.0", 8) ||
        is_in(address, "172.16.0.0", 12) || is_in(address, "192.168.0.0", 16) ||
        is_in(address, "100.64.0.0", 10))
        return "local";
    return is_in(address, "169.254.0.0", 16) || is_in(address, "0.0.0.0", 8) ? NULL : "external";
}

/* Beside a wildcard, the other profile would open a whole network for the sake of one address. */
static bool suits(const char *profile, const struct hosts *hosts) {
    return !has_wildcard(hosts) && !(hosts->has_socket && same(profile, "external"));
}

void tell_forbidden(
    const char *name, uint16_t port, const union address *address, const struct hosts *hosts) {
    char shown[MAX_SPELLING], number[INET6_ADDRSTRLEN], fix[256] = "see mcp-launcher-site(5)";
    const char *other = profile_for(address);
    if (other && !same(other, launch.profile.name) && suits(other, hosts))
        snprintf(fix, sizeof fix,
            "if the plugin belongs on that network, run 'sudo mcp-admin set %s --profile=%s'",
            launch.plugin, other);
    tell("address-denied", "denied %s, as %s may not reach %s; %s", spell(shown, name, port),
        launch.profile.name, as_text(address, number), fix);
}

void tell_port_taken(const char *name, uint16_t port) {
    char shown[MAX_SPELLING];
    tell("port-taken",
        "cannot reach %s while the plugin listens on that port at every address; have it listen "
        "at 127.0.0.1",
        spell(shown, name, port));
}

void tell_too_many(const char *name, uint16_t port) {
    char shown[MAX_SPELLING];
    tell("connection-limit",
        "denied %s, as too many connections are open (%d to one host, %d in all); close some",
        spell(shown, name, port), HOST_CONNECTIONS, RELAY_CONNECTIONS);
}

void tell_proxy_forbidden(const struct host *proxy, const union address *address) {
    char shown[MAX_SPELLING], number[INET6_ADDRSTRLEN];
    const char *profile = launch.profile.name;
    tell("address-denied",
        "denied the proxy %s, which %s may not reach; put 'allow %s %s %hu' in " SYSCONFDIR
        "/mcp-launcher/site.conf and run 'sudo mcp-admin setup'",
        spell(shown, proxy->name, proxy->port), profile, profile, as_text(address, number),
        proxy->port);
}

void tell_proxy_failed(const char *name, uint16_t port, int status) {
    char shown[MAX_SPELLING];
    if (status == 0)
        tell("proxy-failed", "cannot reach %s, as the proxy did not answer; check the proxy line",
            spell(shown, name, port));
    else
        tell("proxy-failed",
            "denied %s, as the proxy answered with status %d; ask whoever runs the proxy",
            spell(shown, name, port), status);
}
