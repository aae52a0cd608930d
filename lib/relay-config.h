/* The builder's message to the relay. It has no lists, and goes as far as its last host. */
#pragma once
#include "lib/hosts.h"
#include "lib/request.h"

#define JAIL_HOSTS "127.0.0.1 localhost mcp-%s\n::1 localhost\n" /* with the instance's name */

struct relay_config {
    struct request request;
    bool has_inbound; /* the supervisor then sends a socket to that helper */
    struct hosts hosts;
};
