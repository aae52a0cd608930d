/* Whether our firewall rules are in force. We have the profile's effective uid, so they apply to
 * us.
 *
 * They drop an empty datagram to this host's discard port, and let one of 3 bytes pass. Another
 * firewall would treat the two alike. The sockets stay open, so that no shortage of ports or of
 * descriptors can silence the probe. */
#pragma once
#include "launch.h"

/* Opens the probes, and refuses unless our rules are in force. */
void require_firewall(struct probe probes[FAMILIES]);
bool firewall_is_lost(struct probe probes[FAMILIES]);
