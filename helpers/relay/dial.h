/* Connecting from the host's network, as the profile and so under its firewall rules. */
#pragma once
#include "addresses.h"

/* Each gives a connected socket that does not block, or -1. The name is looked up each time. */
int dial(const char *name, uint16_t port, union address *forbidden);
int dial_through(int proxy, const char *name, uint16_t port, int *status);
