/* The connections that are open. Each has a thread, so that no stalled peer or slow look-up can
 * delay another. */
#pragma once
#include "addresses.h"

/* Carries the connection in a thread of its own, or resets it. */
void connect_outbound(int client, const char *name, uint16_t port, const struct hosts *hosts);
