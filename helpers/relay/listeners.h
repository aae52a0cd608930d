/* Where the relay listens in the jail. Only the main thread comes here. */
#pragma once
#include "addresses.h"

enum { MAX_LISTENERS = 2 * MAX_HOSTS + 128 };

/* Each false if it cannot. */
bool listen_for_listed(const struct hosts *hosts);
bool listen_for_lent(uint32_t address, uint16_t port);

/* Fills in the descriptors to wait for, and returns their number; then takes what came. */
size_t watch_listeners(struct pollfd watch[MAX_LISTENERS]);
void admit_connections(const struct pollfd watch[], size_t count, const struct hosts *hosts);
