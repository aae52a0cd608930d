#include "resolver.h"
#include "denials.h"
#include "dns.h"
#include "names.h"
#include "netns.h"
#include "record.h"

int open_resolver(void) {
    union address address = ipv4(RESOLVER, DNS_PORT);
    int fd = jail_socket(AF_INET, SOCK_DGRAM, 0);
    return fd >= 0 && bind(fd, &address.any, sizeof address) == 0 ? fd : -1;
}

/* A program asks for both kinds of address at once, and that is one attempt. */
static void deny(const struct question *question) {
    if (question->type != DNS_A && question->type != DNS_AAAA)
        return;
    if (!is_host_name(question->name)) {
        tell_bad_name();
        return;
    }
    if (question->type == DNS_A)
        record(question->name, 0, UNLISTED);
    tell_unlisted(question->name, 0);
}

void answer_query(int resolver, const struct hosts *hosts) {
    uint8_t message[DNS_MAX_MESSAGE];
    struct question question;
    union address asker;
    socklen_t asker_size = sizeof asker;
    ssize_t size = recvfrom(resolver, message, sizeof message, 0, &asker.any, &asker_size);
    if (size < 0 || !read_question(&question, message, size))
        return;
    uint32_t address = address_for(hosts, question.name);
    if (question.type == DNS_SRV || question.type == DNS_TXT)
        tell_no_such_records();
    if (!address)
        deny(&question);
    sendto(resolver, message, write_answer(message, &question, address), 0, &asker.any, asker_size);
}
