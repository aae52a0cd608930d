#include "syn-watch.h"
#include "connection.h"
#include "denials.h"
#include "listeners.h"
#include "names.h"
#include "netns.h"
#include "record.h"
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

int open_syn_watch(void) {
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
static void send_packet(int syn_watch, struct packet *packet) {
    size_t size = packet->tcp.doff * sizeof(uint32_t);
    packet->ip.ttl = OUR_TTL;
    packet->tcp.check = 0;
    uint32_t sum = add_up(IPPROTO_TCP + size, &packet->ip.saddr, sizeof packet->ip.saddr);
    sum = add_up(sum, &packet->ip.daddr, sizeof packet->ip.daddr);
    sum = add_up(sum, (const char *)packet + sizeof packet->ip, size);
    packet->tcp.check = htons((uint16_t)~add_up(sum, NULL, 0));
    union address to = ipv4(INADDR_LOOPBACK, 0); /* this only chooses the route */
    sendto(syn_watch, packet, sizeof packet->ip + size, 0, &to.any, sizeof to);
}

static void reset_syn(int syn_watch, const struct packet *syn) {
    struct packet reset = {.ip = syn->ip};
    reset.ip.saddr = syn->ip.daddr;
    reset.ip.daddr = syn->ip.saddr;
    reset.tcp.source = syn->tcp.dest;
    reset.tcp.dest = syn->tcp.source;
    reset.tcp.ack_seq = htonl(ntohl(syn->tcp.seq) + 1);
    reset.tcp.doff = sizeof reset.tcp / sizeof(uint32_t);
    reset.tcp.th_flags = TH_RST | TH_ACK;
    send_packet(syn_watch, &reset);
}

static void deny(const char *name, uint16_t port) {
    record(name, port, UNLISTED);
    tell_unlisted(name, port);
}

static bool is_loopback(uint32_t address) {
    return address >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

static void answer_syn(int syn_watch, struct packet *syn, const struct hosts *hosts) {
    uint32_t address = ntohl(syn->ip.daddr);
    uint16_t port = ntohs(syn->tcp.dest);
    const char *number = inet_ntoa((struct in_addr){syn->ip.daddr});
    if (is_loopback(address) || is_named_by(hosts, HOST_ADDRESS, number))
        return;
    const char *name = name_at(hosts, address);
    if (name && is_allowed(hosts, name, port) && listen_for_lent(address, port)) {
        send_packet(syn_watch, syn);
        return;
    }
    if (!name || !is_allowed(hosts, name, port))
        deny(name ? name : number, port);
    else
        tell_port_taken(name, port);
    reset_syn(syn_watch, syn);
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

void hear_attempt(int syn_watch, const struct hosts *hosts, const struct profile *profile) {
    struct packet packet = {0};
    if (recv(syn_watch, &packet, sizeof packet, 0) < (ssize_t)offsetof(struct packet, options))
        return;
    if (packet.tcp.syn)
        answer_syn(syn_watch, &packet, hosts);
    else if (packet.tcp.rst && packet.tcp.ack)
        note_refusal(&packet, hosts, profile);
}
