#include "names.h"
#include "lib/support.h"

/* We remember the last LOANS names. An address is lent again only after 32 times as many, so one
 * that a program has kept for too long is refused, and does not lead to another host. */
enum { LOANS = 4096, LENT_ADDRESSES = 1 << (32 - LENT_PREFIX) };

static struct loan { uint32_t address, hash; } loans[LOANS];
static char lent_to[LOANS][MAX_HOST_NAME + 1];

static uint32_t lend(const char *name) {
    static uint32_t lent_so_far;
    uint32_t name_hash = (uint32_t)hash(1, name);
    for (size_t i = 0; i < LOANS && i <= lent_so_far; i++)
        if (loans[i].hash == name_hash && same(lent_to[i], name))
            return loans[i].address;
    uint32_t number = ++lent_so_far % LENT_ADDRESSES;
    loans[number % LOANS] = (struct loan){FIRST_LENT + number, name_hash};
    snprintf(lent_to[number % LOANS], sizeof lent_to[0], "%s", name);
    return FIRST_LENT + number;
}

/* A name that is listed with several ports has one address. */
uint32_t address_for(const struct hosts *hosts, const char *name) {
    if (is_named_by(hosts, HOST_LOCALHOST, name))
        return INADDR_LOOPBACK;
    if (is_named_by(hosts, HOST_WILDCARD, name))
        return lend(name);
    for (size_t i = 0; i < hosts->count; i++)
        if (hosts->items[i].kind == HOST_NAME && same(hosts->items[i].name, name))
            return FIRST_LISTED + i;
    return 0;
}

bool has_fixed_address(const struct hosts *hosts, const struct host *line) {
    return line->kind == HOST_NAME && !is_named_by(hosts, HOST_WILDCARD, line->name);
}

const char *name_at(const struct hosts *hosts, uint32_t address) {
    uint32_t listed = address - FIRST_LISTED;
    if (listed < hosts->count && hosts->items[listed].kind == HOST_NAME)
        return hosts->items[listed].name;
    return address && loans[address % LOANS].address == address ? lent_to[address % LOANS] : NULL;
}
