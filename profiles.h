/* The profiles. The firewall rules and the accounts are made from these same numbers. */
#pragma once
#include "lib/common.h"

#ifndef UID_EXTERNAL /* the Makefile passes all three, or a packager's own */
#define UID_DISCONNECTED 65520
#define UID_LOCAL 65521
#define UID_EXTERNAL 65522
#endif

/* To setresuid, -1 means "stay root". */
_Static_assert((int)UID_DISCONNECTED > 0 && (int)UID_LOCAL > 0 && (int)UID_EXTERNAL > 0,
    "each profile needs a positive uid of its own");
_Static_assert(
    UID_DISCONNECTED != UID_LOCAL && UID_LOCAL != UID_EXTERNAL && UID_EXTERNAL != UID_DISCONNECTED,
    "each profile needs a positive uid of its own");

static const struct profile {
    char name[16];
    uid_t uid;      /* and gid */
    bool networked; /* reaches the host's network, so the firewall must be in force */
    bool knows_lan; /* gets the whole of the host's /etc/hosts */
} PROFILES[] = {
    {"disconnected", .uid = UID_DISCONNECTED},
    {"local", .uid = UID_LOCAL, .networked = true, .knows_lan = true},
    {"external", .uid = UID_EXTERNAL, .networked = true},
};

/* NULL if there is none of that name. */
static inline const struct profile *find_profile(const char *name) {
    for (size_t i = 0; i < COUNT(PROFILES); i++)
        if (same(name, PROFILES[i].name))
            return &PROFILES[i];
    return NULL;
}
