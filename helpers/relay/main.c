/* relay CONFIG-FD: the only way out for a plugin with `host`, `proxy` or `listen` lines. Read main
 * first.
 *
 * bwrap gives that plugin an empty network. In it we give each allowed name an address, and listen
 * there. From the host's network we carry each connection on to the real name, as the profile and
 * so under its firewall rules. The bytes are only copied.
 *
 * stdin is a socket to bwrap, which sends the jail's pid and then waits to read its /etc/hosts.
 * stdout leads to the caller's stderr. stderr is a socket to the supervisor, which sends its
 * probes, and makes a refusal of what is said before the plugin starts. */
#include "denials.h"
#include "lib/confine.h"
#include "lib/relay-config.h"
#include "lib/start-up.h"
#include "lib/support.h"
#include "listeners.h"
#include "names.h"
#include "netns.h"
#include "record.h"
#include "resolver.h"
#include "syn-watch.h"
#include <signal.h>
#include <sys/resource.h>

static struct relay_config config;
static struct hosts *const hosts = &config.hosts;
static struct probe probes[FAMILIES];

/* A plugin that started without us would only be puzzling, so take the sandbox along. */
static void need(bool succeeded, const char *action) {
    if (succeeded)
        return;
    fprintf(stderr,
        PROGRAM ": the relay cannot %s: %m; see HOSTS in mcp-manifest(5) [system-error]\n", action);
    kill(0, SIGKILL);
    _exit(EXIT_REFUSED);
}

static void read_config(const char *descriptor) {
    ssize_t size = read((int)strtol(descriptor, NULL, 10), &config, sizeof config);
    size_t wanted = offsetof(struct relay_config, hosts) + bytes_in_use(hosts);
    need(size == (ssize_t)wanted && hosts->count <= MAX_HOSTS, "read its config");
}

/* Returns the socket to the inbound helper, or -1 if there is none. */
static int hear_supervisor(void) {
    ssize_t size = recv(STDERR_FILENO, probes, sizeof probes, MSG_WAITALL);
    need(size == sizeof probes, "hear from the supervisor");
    if (!config.has_inbound)
        return -1;
    int inbound = receive_descriptor(STDERR_FILENO);
    need(inbound >= 0, "hear from the supervisor");
    need(fcntl(inbound, F_SETFL, O_NONBLOCK) == 0, "prepare a socket");
    return inbound;
}

static int open_jail(void) {
    char info[4096] = "";
    for (size_t size = 0; !strchr(info, '}'); size = strlen(info))
        if (read(STDIN_FILENO, info + size, sizeof info - 1 - size) <= 0)
            _exit(EXIT_REFUSED); /* bwrap has failed, and said why */
    const char *member = strstr(info, "\"child-pid\":");
    int jail = member ? open_pidfd((pid_t)strtol(strchr(member, ':') + 1, NULL, 10)) : -1;
    need(jail >= 0, "find the jail");
    return jail;
}

static void send_hosts_file(void) {
    need(dprintf(STDIN_FILENO, JAIL_HOSTS, config.request.instance) > 0, "write /etc/hosts");
    for (size_t i = 0; i < hosts->count; i++) {
        const struct host *line = &hosts->items[i];
        if (!has_fixed_address(hosts, line) || address_for(hosts, line->name) != FIRST_LISTED + i)
            continue;
        const char *address = inet_ntoa(ipv4(FIRST_LISTED + i, 0).v4.sin_addr);
        need(dprintf(STDIN_FILENO, "%s %s\n", address, line->name) > 0, "write /etc/hosts");
    }
}

static void prepare_process(void) {
    /* No search domains: the resolver is to see the allowed names and no others. */
    need(setenv("LOCALDOMAIN", "", 1) == 0, "start");
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    for (struct probe *probe = probes; probe < probes + FAMILIES; probe++)
        need(open_probe(probe), "get a UDP port to probe the rules");
}

/* A caller can stop the supervisor, and pid 1 is in another network, so we watch the rules too. */
static void watch_rules(int jail) {
    static long long due;
    if (now_ms() < due)
        return;
    due = now_ms() + PROBE_MS;
    if (!probe_leaves(&probes[0]) && !probe_leaves(&probes[1]))
        return;
    fputc(RULES_GONE, stderr);
    syscall(SYS_pidfd_send_signal, jail, SIGKILL, NULL, 0);
    _exit(0);
}

/* The inbound helper asks for a socket of the jail's by its family. False once it has gone. */
static bool serve_inbound(int inbound) {
    char family;
    if (recv(inbound, &family, 1, MSG_DONTWAIT) != 1)
        return false;
    int fd = jail_socket(family == AF_INET6 ? AF_INET6 : AF_INET, SOCK_STREAM, 0);
    bool was_sent = send_descriptor(inbound, fd);
    if (fd >= 0)
        close(fd);
    return was_sent;
}

static void serve(int jail, int resolver, int syn_watch, int inbound) {
    enum { JAIL, QUERIES, ATTEMPTS, INBOUND_ASKS, LISTENERS };
    static struct pollfd watch[LISTENERS + MAX_LISTENERS];
    watch[JAIL] = (struct pollfd){jail, .events = POLLIN};
    watch[QUERIES] = (struct pollfd){resolver, .events = POLLIN};
    watch[ATTEMPTS] = (struct pollfd){syn_watch, .events = POLLIN};
    watch[INBOUND_ASKS] = (struct pollfd){inbound, .events = POLLIN};
    while (!watch[JAIL].revents) {
        watch_rules(jail);
        size_t count = watch_listeners(watch + LISTENERS);
        if (poll(watch, LISTENERS + count, PROBE_MS / 2) < 0)
            return;
        admit_connections(watch + LISTENERS, count, hosts);
        if (watch[ATTEMPTS].revents)
            hear_attempt(syn_watch, hosts, &config.request.profile);
        if (watch[QUERIES].revents)
            answer_query(resolver, hosts);
        if (watch[INBOUND_ASKS].revents && !serve_inbound(inbound))
            watch[INBOUND_ASKS].fd = -1;
    }
}

/* The kernel refuses some connections without us, and the plugin may have exited on that. */
static void hear_last_attempts(int syn_watch) {
    enum { MAX_LAST_ATTEMPTS = 1024 };
    struct pollfd watch = {syn_watch, .events = POLLIN};
    for (int i = 0; i < MAX_LAST_ATTEMPTS && poll(&watch, 1, 0) > 0; i++)
        hear_attempt(syn_watch, hosts, &config.request.profile);
}

int main(int argc, char *argv[]) {
    static const char *const calls[] = {"read", "write", "pread64", "pwrite64", "flock", "close",
        "lseek", "fstat", "newfstatat", "statx", "fcntl", "poll", "ppoll", "connect", "bind",
        "listen", "accept4", "shutdown", "getsockname", "getsockopt", "setsockopt", "sendto",
        "sendmsg", "sendmmsg", "recvfrom", "recvmsg", "getpid", "getrandom", "uname", "time",
        "pidfd_send_signal", NULL};
    if (argc != 2)
        return EXIT_REFUSED;
    read_config(argv[1]);
    need(close_range(3, ~0U, 0) == 0, "close descriptors");
    need(open_denials(&config.request, STDOUT_FILENO), "prepare to tell of denials");
    int inbound = hear_supervisor();
    prepare_process();
    open_record(&config.request);

    int jail = open_jail();
    need(enter_jail(jail), "enter the jail's network");
    /* This waits for loopback. A socket that is bound sooner answers from the wrong address. */
    need(lay_routes(hosts), "add a route");
    int resolver = open_resolver();
    need(resolver >= 0, "answer DNS");
    int syn_watch = open_syn_watch();
    need(syn_watch >= 0, "watch the jail's network");
    need(listen_for_listed(hosts), "listen");
    if (!has_wildcard(hosts) && inbound < 0)
        leave_jail();
    send_hosts_file();
    need(confine(calls, THREADS_AND_RESOLVER), "confine itself");
    need(shutdown(STDIN_FILENO, SHUT_WR) == 0, "let bwrap go on");

    serve(jail, resolver, syn_watch, inbound);
    hear_last_attempts(syn_watch);
    _exit(0);
}
