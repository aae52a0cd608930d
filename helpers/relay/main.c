/* The only way out for a plugin with `host`, `proxy` or `listen` lines. Read main first.
 *
 * bwrap gives that plugin an empty network. In it we give each allowed name an address, and listen
 * there. From the host's network we connect each caller to the real name, as the profile and so
 * under its firewall rules. The bytes are only copied.
 *
 * stdin is a socket to bwrap, which sends the jail's pid and then waits to read its /etc/hosts.
 * stderr is a socket to the supervisor, which sends the hosts, and makes a refusal of what is said
 * before the plugin starts. */
#include "relay.h"
#include <signal.h>
#include <sys/resource.h>

static struct request request;
static struct probe probes[FAMILIES];
static struct hosts hosts;

/* A plugin that started without us would only be puzzling, so take the sandbox along. */
static void need(bool succeeded, const char *action) {
    if (succeeded)
        return;
    fprintf(stderr, PROGRAM ": the relay cannot %s: %m; see HOSTS in mcp-manifest(5)\n", action);
    kill(0, SIGKILL);
    _exit(EXIT_REFUSED);
}

static void receive(void *bytes, size_t size) {
    need(
        recv(STDERR_FILENO, bytes, size, MSG_WAITALL) == (ssize_t)size, "hear from the supervisor");
}

static int receive_from_supervisor(void) {
    int fd = receive_descriptor(STDERR_FILENO);
    need(fd >= 0, "hear from the supervisor");
    return fd;
}

static void hear_brief(void) {
    receive(&request, sizeof request);
    receive(probes, sizeof probes);
    receive(&hosts, offsetof(struct hosts, items));
    need(hosts.count > 0 && hosts.count <= MAX_HOSTS, "take that many hosts");
    receive(hosts.items, hosts.count * sizeof *hosts.items);
}

static int open_jail(void) {
    char info[4096] = "";
    for (size_t size = 0; !strchr(info, '}'); size = strlen(info))
        if (read(STDIN_FILENO, info + size, sizeof info - 1 - size) <= 0)
            _exit(EXIT_REFUSED); /* bwrap has failed, and said why */
    const char *member = strstr(info, "\"child-pid\":");
    int jail =
        member ? (int)syscall(SYS_pidfd_open, strtol(strchr(member, ':') + 1, NULL, 10), 0) : -1;
    need(jail >= 0, "find the jail");
    return jail;
}

static void send_hosts_file(void) {
    need(dprintf(STDIN_FILENO, JAIL_HOSTS, request.instance) > 0, "write /etc/hosts");
    for (size_t i = 0; i < hosts.count; i++) {
        const struct host *line = &hosts.items[i];
        if (!has_fixed_address(&hosts, line) || address_for(&hosts, line->name) != FIRST_LISTED + i)
            continue;
        const char *address = inet_ntoa(ipv4(FIRST_LISTED + i, 0).v4.sin_addr);
        need(dprintf(STDIN_FILENO, "%s %s\n", address, line->name) > 0, "write /etc/hosts");
    }
}

static void prepare_process(void) {
    /* No search domains: the resolver is to see the allowed names and no others. */
    need(setenv("LOCALDOMAIN", "", 1) == 0 && close(STDOUT_FILENO) == 0, "start");
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    for (struct probe *probe = probes; probe < probes + FAMILIES; probe++)
        need(!probe->address.ss_family || open_probe(probe), "get a UDP port to probe the rules");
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

/* The doorman asks for a socket of the jail's by its family. False once it has gone. */
static bool serve_doorman(int doorman) {
    char family;
    if (recv(doorman, &family, 1, MSG_DONTWAIT) != 1)
        return false;
    int fd = jail_socket(family == AF_INET6 ? AF_INET6 : AF_INET, SOCK_STREAM, 0);
    bool was_sent = send_descriptor(doorman, fd);
    if (fd >= 0)
        close(fd);
    return was_sent;
}

static void serve(int jail, int resolver, int knocks, int doorman) {
    enum { JAIL, QUERIES, KNOCKS, DOOR, LISTENERS };
    static struct pollfd watch[LISTENERS + MAX_LISTENERS];
    watch[JAIL] = (struct pollfd){jail, .events = POLLIN};
    watch[QUERIES] = (struct pollfd){resolver, .events = POLLIN};
    watch[KNOCKS] = (struct pollfd){knocks, .events = POLLIN};
    watch[DOOR] = (struct pollfd){doorman, .events = POLLIN};
    while (!watch[JAIL].revents) {
        watch_rules(jail);
        size_t count = watch_listeners(watch + LISTENERS);
        if (poll(watch, LISTENERS + count, PROBE_MS / 2) < 0)
            return;
        admit_callers(watch + LISTENERS, count, &hosts);
        if (watch[KNOCKS].revents)
            hear_knock(knocks, &hosts, &request.profile);
        if (watch[QUERIES].revents)
            answer_query(resolver, &hosts);
        if (watch[DOOR].revents && !serve_doorman(doorman))
            watch[DOOR].fd = -1;
    }
}

/* The kernel refuses some connections without us, and the plugin may have exited on that. */
static void hear_last_knocks(int knocks) {
    enum { MAX_LAST_KNOCKS = 1024 };
    struct pollfd watch = {knocks, .events = POLLIN};
    for (int i = 0; i < MAX_LAST_KNOCKS && poll(&watch, 1, 0) > 0; i++)
        hear_knock(knocks, &hosts, &request.profile);
}

int main(void) {
    static const char *const calls[] = {"read", "write", "pread64", "pwrite64", "flock", "close",
        "lseek", "fstat", "newfstatat", "statx", "fcntl", "poll", "ppoll", "connect", "bind",
        "listen", "accept4", "shutdown", "getsockname", "getsockopt", "setsockopt", "sendto",
        "sendmsg", "sendmmsg", "recvfrom", "recvmsg", "getpid", "getrandom", "uname", "time",
        "pidfd_send_signal", NULL};
    need(close_range(3, ~0U, 0) == 0, "close descriptors");
    hear_brief();
    need(open_denials(&request, receive_from_supervisor()), "open the plugin's stderr");
    int doorman = hosts.listen_count > 0 ? receive_from_supervisor() : -1;
    need(doorman < 0 || fcntl(doorman, F_SETFL, O_NONBLOCK) == 0, "prepare a socket");
    prepare_process();
    open_record(&request);

    int jail = open_jail();
    need(enter_jail(jail), "enter the jail's network");
    /* This waits for loopback. A socket that is bound sooner answers from the wrong address. */
    need(lay_routes(&hosts), "add a route");
    int resolver = open_resolver();
    need(resolver >= 0, "answer DNS");
    int knocks = open_knocks();
    need(knocks >= 0, "watch the jail's network");
    need(listen_for_listed(&hosts), "listen");
    if (!has_wildcard(&hosts) && doorman < 0)
        leave_jail();
    send_hosts_file();
    need(confine(calls, THREADS_AND_RESOLVER), "confine itself");
    need(shutdown(STDIN_FILENO, SHUT_WR) == 0, "let bwrap go on");

    serve(jail, resolver, knocks, doorman);
    hear_last_knocks(knocks);
    _exit(0);
}
