/* What the plugin tries where nothing listens, as a raw socket in the jail sees it.
 *
 * On an address of the jail's own, the kernel refuses, and we see its reset. On any other the first
 * packet goes unanswered: see inside.c. We then either listen and send that packet again, or
 * refuse. The plugin has no raw socket, so the kernel has written every header that we read. */
#include "relay.h"
#include <linux/filter.h>
#include <netinet/ip.h>
#include <netinet/tcp.h>

/* This marks our own packets, so that they do not come back to us. */
enum { OUR_TTL = 7, TCP_FLAGS = 13, TCP_SEQUENCE = 4 };

struct packet {
    struct iphdr ip; /* the filter lets none with options through */
    struct tcphdr tcp;
    uint8_t options[40];
};

/* Takes a first packet, or a reset that answers one, which has the sequence number 0. */
static struct sock_filter FILTER[] = {
    BPF_STMT(BPF_LD | BPF_B | BPF_ABS, 0),
    BPF_JUMP(BPF_JMP | BPF_JEQ, 0x45, 0, 8), /* version 4, and five words of header */
    BPF_STMT(BPF_LD | BPF_B | BPF_ABS, offsetof(struct iphdr, ttl)),
    BPF_JUMP(BPF_JMP | BPF_JEQ, OUR_TTL, 6, 0),
    BPF_STMT(BPF_LD | BPF_B | BPF_ABS, sizeof(struct iphdr) + TCP_FLAGS),
    BPF_JUMP(BPF_JMP | BPF_JSET, TH_ACK, 0, 3),
    BPF_JUMP(BPF_JMP | BPF_JSET, TH_RST, 0, 3),
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, sizeof(struct iphdr) + TCP_SEQUENCE),
    BPF_JUMP(BPF_JMP | BPF_JEQ, 0, 0, 1),
    BPF_STMT(BPF_RET, sizeof(struct packet)),
    BPF_STMT(BPF_RET, 0),
};

int open_knocks(void) {
    const struct sock_fprog program = {COUNT(FILTER), FILTER};
    int fd = jail_socket(AF_INET, SOCK_RAW, IPPROTO_TCP);
    bool is_open = fd >= 0 && turn_on(fd, IPPROTO_IP, IP_HDRINCL) == 0 &&
        setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &program, sizeof program) == 0;
    return is_open ? fd : -1;
}

/* RFC 1071, over an even number of bytes. */
static uint32_t add_up(uint32_t sum, const void *bytes, size_t size) {
    for (const uint8_t *at = bytes; size > 0; at += 2, size -= 2)
        sum += at[0] << 8 | at[1];
    return (sum & 0xffff) + (sum >> 16);
}

/* Loopback leaves TCP's checksum unfinished, so even a copy needs it. The kernel does IP's. */
static void send_packet(int knocks, struct packet *packet) {
    size_t size = packet->tcp.doff * sizeof(uint32_t);
    packet->ip.ttl = OUR_TTL;
    packet->tcp.check = 0;
    uint32_t sum = add_up(IPPROTO_TCP + size, &packet->ip.saddr, sizeof packet->ip.saddr);
    sum = add_up(sum, &packet->ip.daddr, sizeof packet->ip.daddr);
    sum = add_up(sum, (const char *)packet + sizeof packet->ip, size);
    packet->tcp.check = htons((uint16_t)~add_up(sum, NULL, 0));
    union address to = ipv4(INADDR_LOOPBACK, 0); /* this only chooses the route */
    sendto(knocks, packet, sizeof packet->ip + size, 0, &to.any, sizeof to);
}

static void refuse_knock(int knocks, const struct packet *knock) {
    struct packet reset = {.ip = knock->ip};
    reset.ip.saddr = knock->ip.daddr;
    reset.ip.daddr = knock->ip.saddr;
    reset.tcp.source = knock->tcp.dest;
    reset.tcp.dest = knock->tcp.source;
    reset.tcp.ack_seq = htonl(ntohl(knock->tcp.seq) + 1);
    reset.tcp.doff = sizeof reset.tcp / sizeof(uint32_t);
    reset.tcp.th_flags = TH_RST | TH_ACK;
    send_packet(knocks, &reset);
}

static void deny(const char *name, uint16_t port) {
    record(name, port, UNLISTED);
    tell_unlisted(name, port);
}

static bool is_loopback(uint32_t address) {
    return address >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

static void answer_knock(int knocks, struct packet *knock, const struct hosts *hosts) {
    uint32_t address = ntohl(knock->ip.daddr);
    uint16_t port = ntohs(knock->tcp.dest);
    const char *number = inet_ntoa((struct in_addr){knock->ip.daddr});
    if (is_loopback(address) || is_named_by(hosts, HOST_ADDRESS, number))
        return;
    const char *name = name_at(hosts, address);
    if (name && is_allowed(hosts, name, port) && listen_for_lent(address, port)) {
        send_packet(knocks, knock);
        return;
    }
    if (!name || !is_allowed(hosts, name, port))
        deny(name ? name : number, port);
    else
        tell_port_taken(name, port);
    refuse_knock(knocks, knock);
}

/* Under external, localhost can only be the plugin's own server that is not up yet. */
static void note_refusal(
    const struct packet *reset, const struct hosts *hosts, const struct profile *profile) {
    uint32_t address = ntohl(reset->ip.saddr);
    uint16_t port = ntohs(reset->tcp.source);
    const char *name = name_at(hosts, address);
    if (address == INADDR_LOOPBACK && profile->knows_lan)
        name = "localhost";
    if (!is_loopback(address))
        name = inet_ntoa((struct in_addr){reset->ip.saddr});
    for (size_t i = 0; i < hosts->listen_count; i++)
        if (address == INADDR_LOOPBACK && port == hosts->listens[i])
            return;
    if (name)
        deny(name, port);
}

void hear_knock(int knocks, const struct hosts *hosts, const struct profile *profile) {
    struct packet packet = {0};
    if (recv(knocks, &packet, sizeof packet, 0) < (ssize_t)offsetof(struct packet, options))
        return;
    if (packet.tcp.syn)
        answer_knock(knocks, &packet, hosts);
    else if (packet.tcp.rst && packet.tcp.ack)
        note_refusal(&packet, hosts, profile);
}
