/* The only way out for a plugin whose manifest names its hosts.
 *
 * bwrap gives that plugin an empty network. We put a listener in it for each name, on a loopback
 * address of its own, and from the host's network connect each caller to the real name, as the
 * profile and so under its firewall rules. The bytes are only copied.
 *
 * stdin is a socket to bwrap, which sends the jail's pid and then waits to read its /etc/hosts.
 * stderr is a socket to the supervisor, which sends the hosts, and makes a refusal of what is said
 * before the plugin starts. */
#include "relay.h"
#include "helpers.h"
#include "hosts.h"
#include <arpa/inet.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/wait.h>

enum { FIRST_ADDRESS = 0x7f010001 /* 127.1.0.1 */, STACK_BYTES = 512 * 1024 };

struct connection {
    int client;
    const struct host *host;
};

static atomic_int open_connections;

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

/* A name that is listed with several ports has one address. */
static struct in_addr address_of(const struct host hosts[], int which) {
    int first = 0;
    while (strcasecmp(hosts[first].name, hosts[which].name) != 0)
        first++;
    return (struct in_addr){htonl(FIRST_ADDRESS + first)};
}

/* Ports below 1024 take a capability, which we have in the jail's user namespace because our uid
 * made it. Entering cannot be undone, so a child does it, sharing our descriptors. */
static void listen_in_jail(
    int jail, const struct host hosts[], struct pollfd listeners[], int count) {
    for (int i = 0; i < count; i++)
        need((listeners[i].fd = dup(jail)) >= 0, "keep a descriptor");
    pid_t child = (pid_t)syscall(SYS_clone, CLONE_FILES | SIGCHLD, 0, 0, 0, 0);
    if (child == 0) {
        need(setns(jail, CLONE_NEWUSER | CLONE_NEWNET) == 0, "enter the jail's network");
        for (int i = 0; i < count; i++) {
            struct sockaddr_in address = {
                AF_INET, htons(strtol(hosts[i].port, NULL, 10)), address_of(hosts, i), {0}};
            int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
            /* Loopback may not be up yet, and a host may be listed twice. */
            need(!turn_on(fd, IPPROTO_IP, IP_FREEBIND) && !turn_on(fd, SOL_SOCKET, SO_REUSEPORT) &&
                    !bind(fd, (void *)&address, sizeof address) && !listen(fd, 4096) &&
                    dup2(fd, listeners[i].fd) >= 0 && !close(fd),
                "listen");
        }
        _exit(0);
    }
    int status = -1;
    need(child > 0 && waitpid(child, &status, 0) == child && status == 0, "make its listeners");
}

static void send_hosts_file(const char *instance, const struct host hosts[], int count) {
    need(dprintf(STDIN_FILENO, JAIL_HOSTS, instance) > 0, "write /etc/hosts");
    for (int i = 0; i < count; i++)
        if (address_of(hosts, i).s_addr == htonl(FIRST_ADDRESS + i))
            need(dprintf(STDIN_FILENO, "%s %s\n", inet_ntoa(address_of(hosts, i)), hosts[i].name) >
                    0,
                "write /etc/hosts");
}

/* A thread for each connection: no stalled peer or slow look-up can then delay another. */
static void *serve(void *argument) {
    struct connection *connection = argument;
    int server = dial(connection->host->name, connection->host->port);
    if (server >= 0)
        pump(connection->client, server);
    open_connections--;
    close(connection->client);
    close(server);
    free(connection);
    return NULL;
}

static void admit(int listener, const struct host *host, const pthread_attr_t *style) {
    pthread_t thread;
    int client = accept4(listener, NULL, NULL, SOCK_NONBLOCK);
    if (client < 0) {
        poll(NULL, 0, 10); /* out of descriptors, perhaps: do not spin */
        return;
    }
    reset_on_close(client, true);
    struct connection *connection =
        ++open_connections <= RELAY_CONNECTIONS ? malloc(sizeof *connection) : NULL;
    if (connection)
        *connection = (struct connection){client, host};
    if (!connection || pthread_create(&thread, style, serve, connection) != 0) {
        open_connections--;
        close(client);
        free(connection);
    }
}

static void open_probes(struct probe probes[]) {
    for (struct probe *probe = probes; probe < probes + FAMILIES; probe++) {
        if (!probe->address.ss_family)
            continue;
        probe->fd = socket(probe->address.ss_family, SOCK_DGRAM, 0);
        need(probe->fd >= 0, "make a probe");
    }
}

/* A caller can stop the supervisor, and pid 1 is in another network, so we watch the rules too. */
static void watch_rules(const struct probe probes[], int jail) {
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

int main(void) {
    static const char *const calls[] = {"read", "write", "close", "lseek", "fstat", "newfstatat",
        "statx", "fcntl", "poll", "ppoll", "connect", "bind", "accept4", "shutdown", "getsockname",
        "getsockopt", "setsockopt", "sendto", "sendmsg", "sendmmsg", "recvfrom", "recvmsg", "brk",
        "mmap", "mprotect", "munmap", "madvise", "futex", "set_robust_list", "rseq", "rt_sigaction",
        "rt_sigprocmask", "getpid", "getrandom", "uname", "clock_gettime", "restart_syscall",
        "pidfd_send_signal", "exit", "exit_group", NULL};
    static struct pollfd watch[MAX_HOSTS + 1];
    static struct host hosts[MAX_HOSTS];
    struct request request;
    struct probe probes[FAMILIES];
    size_t listed;
    need(close_range(3, ~0U, 0) == 0, "close descriptors");
    receive(&request, sizeof request);
    receive(probes, sizeof probes);
    receive(&listed, sizeof listed);
    need(listed > 0 && listed <= MAX_HOSTS, "take that many hosts");
    receive(hosts, listed * sizeof *hosts);
    int count = (int)listed;

    pthread_attr_t style;
    need(!pthread_attr_init(&style) && !pthread_attr_setstacksize(&style, STACK_BYTES) &&
            !pthread_attr_setdetachstate(&style, PTHREAD_CREATE_DETACHED),
        "prepare threads");
    /* No search domains: the resolver is to see the listed names and no others. */
    need(setenv("LOCALDOMAIN", "", 1) == 0 && close(STDOUT_FILENO) == 0, "start");
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    int jail = open_jail();
    listen_in_jail(jail, hosts, watch, count);
    send_hosts_file(request.instance, hosts, count);
    open_probes(probes);
    need(confine(calls, true), "confine itself");
    need(shutdown(STDIN_FILENO, SHUT_WR) == 0, "let bwrap go on");

    watch[count].fd = jail;
    for (int i = 0; i <= count; i++)
        watch[i].events = POLLIN;
    while (!watch[count].revents) {
        watch_rules(probes, jail);
        if (poll(watch, count + 1, PROBE_MS / 2) < 0)
            break;
        for (int i = 0; i < count; i++)
            if (watch[i].revents)
                admit(watch[i].fd, &hosts[i], &style);
    }
    _exit(0);
}
