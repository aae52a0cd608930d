#include "netns.h"
#include "lib/confine.h"
#include "lib/support.h"
#include <linux/fib_rules.h>
#include <linux/rtnetlink.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum { OUR_END, MAKERS_END };
enum { LOOPBACK_DEVICE = 1, TCP_TABLE = 100, PATIENCE_MS = 5000 };

static int line[2] = {-1, -1};
static pid_t maker;

struct kind {
    int family, type, protocol;
};

/* Its first answer is 0 or an error's number. The rest are descriptors, or such a number negated.
 */
static _Noreturn void make_sockets(int jail) {
    static const char *const calls[] = {"read", "write", "socket", "exit_group", NULL};
    prctl(PR_SET_NAME, "relay-sockets", 0, 0, 0);
    bool is_ready = setns(jail, CLONE_NEWUSER | CLONE_NEWNET) == 0 &&
        prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) == 0 && confine(calls, NOTHING_MORE);
    int answer = is_ready ? 0 : errno;
    struct kind kind;
    while (write(line[MAKERS_END], &answer, sizeof answer) == sizeof answer && is_ready &&
        read(line[MAKERS_END], &kind, sizeof kind) == sizeof kind) {
        answer = socket(kind.family, kind.type | SOCK_NONBLOCK, kind.protocol);
        answer = answer >= 0 ? answer : -errno;
    }
    _exit(0);
}

/* We hold the maker's end too, so its death would show only as silence. */
static bool hear_maker(int *answer) {
    struct pollfd watch = {line[OUR_END], .events = POLLIN};
    if (poll(&watch, 1, PATIENCE_MS) == 1 &&
        read(watch.fd, answer, sizeof *answer) == sizeof *answer)
        return true;
    leave_jail();
    errno = ETIMEDOUT;
    return false;
}

bool enter_jail(int jail) {
    if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, line) != 0)
        return false;
    maker = (pid_t)syscall(SYS_clone, CLONE_FILES | SIGCHLD, 0, 0, 0, 0);
    if (maker == 0)
        make_sockets(jail);
    int error;
    if (maker < 0 || !hear_maker(&error))
        return false;
    errno = error;
    return error == 0;
}

int jail_socket(int family, int type, int protocol) {
    const struct kind kind = {family, type, protocol};
    int answer;
    if (write(line[OUR_END], &kind, sizeof kind) != sizeof kind || !hear_maker(&answer))
        return -1;
    if (answer < 0)
        errno = -answer;
    return answer < 0 ? -1 : answer;
}

void leave_jail(void) {
    if (shutdown(line[OUR_END], SHUT_RDWR) == 0)
        waitpid(maker, NULL, 0);
}

bool address_of_line(const struct host *host, union address *address) {
    *address = ipv4(0, host->port);
    if (inet_pton(AF_INET, host->name, &address->v4.sin_addr) == 1)
        return true;
    *address = (union address){.v6 = {AF_INET6, .sin6_port = htons(host->port)}};
    return inet_pton(AF_INET6, host->name, &address->v6.sin6_addr) == 1;
}

/* ---- Routes ---- */

/* A rule's header has the same layout as a route's. */
struct change {
    struct nlmsghdr header;
    struct rtmsg route;
    char attributes[64];
};

static struct change new_change(uint16_t type, struct rtmsg route) {
    const uint16_t flags = NLM_F_REQUEST | NLM_F_ACK | NLM_F_CREATE;
    return (struct change){{NLMSG_LENGTH(sizeof route), type, flags, 0, 0}, route, {0}};
}

static void add_attribute(struct change *change, uint16_t type, const void *value, size_t size) {
    const struct rtattr header = {RTA_LENGTH(size), type};
    char *end = (char *)change + change->header.nlmsg_len;
    memcpy(end, &header, sizeof header);
    memcpy(end + sizeof header, value, size);
    change->header.nlmsg_len += RTA_SPACE(size);
}

static bool apply(int kernel, const struct change *change) {
    struct {
        struct nlmsghdr header;
        struct nlmsgerr result;
    } answer;
    if (send(kernel, change, change->header.nlmsg_len, 0) < 0 ||
        recv(kernel, &answer, sizeof answer, 0) != sizeof answer)
        return false;
    errno = -answer.result.error;
    return errno == 0 || errno == EEXIST;
}

/* A packet to such an address comes back in over loopback. But the address is not the jail's own,
 * so where nothing listens the kernel sends no reset, and leaves the answer to syn-watch.c. */
static bool route_to_us(int kernel, uint8_t table, uint32_t prefix, uint8_t length) {
    struct change change = new_change(RTM_NEWROUTE,
        (struct rtmsg){AF_INET, length, .rtm_table = table, .rtm_protocol = RTPROT_STATIC,
            .rtm_scope = RT_SCOPE_LINK, .rtm_type = RTN_UNICAST});
    add_attribute(&change, RTA_DST, &(uint32_t){htonl(prefix)}, sizeof prefix);
    add_attribute(&change, RTA_PREFSRC, &(uint32_t){htonl(INADDR_LOOPBACK)}, sizeof prefix);
    add_attribute(&change, RTA_OIF, &(int){LOOPBACK_DEVICE}, sizeof(int));
    /* bwrap may not have brought loopback up yet. */
    for (long long end = now_ms() + PATIENCE_MS; !apply(kernel, &change); usleep(100))
        if ((errno != ENETDOWN && errno != EINVAL) || now_ms() > end)
            return false;
    return true;
}

/* All of TCP, so that we see any address that is tried, while UDP still fails at once. A kernel
 * without routing rules gets only the addresses that we lend. */
static bool route_tcp_to_us(int kernel) {
    struct change rule = new_change(
        RTM_NEWRULE, (struct rtmsg){AF_INET, .rtm_table = TCP_TABLE, .rtm_type = FR_ACT_TO_TBL});
    add_attribute(&rule, FRA_IP_PROTO, &(uint8_t){IPPROTO_TCP}, sizeof(uint8_t));
    if (apply(kernel, &rule))
        return route_to_us(kernel, TCP_TABLE, 0, 0);
    return route_to_us(kernel, RT_TABLE_MAIN, FIRST_LENT, LENT_PREFIX);
}

static bool make_local(int kernel, const union address *address) {
    bool is_v4 = address->any.sa_family == AF_INET;
    const void *bytes = is_v4 ? (const void *)&address->v4.sin_addr : &address->v6.sin6_addr;
    size_t size = is_v4 ? sizeof(struct in_addr) : sizeof(struct in6_addr);
    struct change change = new_change(RTM_NEWROUTE,
        (struct rtmsg){address->any.sa_family, 8 * size, .rtm_table = RT_TABLE_LOCAL,
            .rtm_protocol = RTPROT_STATIC, .rtm_scope = RT_SCOPE_HOST, .rtm_type = RTN_LOCAL});
    add_attribute(&change, RTA_DST, bytes, size);
    add_attribute(&change, RTA_OIF, &(int){LOOPBACK_DEVICE}, sizeof(int));
    return apply(kernel, &change);
}

bool lay_routes(const struct hosts *hosts) {
    int kernel = jail_socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE);
    if (kernel < 0 || !route_tcp_to_us(kernel))
        return false;
    union address address;
    for (const struct host *host = hosts->items; host < hosts->items + hosts->count; host++)
        if (address_of_line(host, &address) && !make_local(kernel, &address))
            return false;
    return close(kernel) == 0;
}
