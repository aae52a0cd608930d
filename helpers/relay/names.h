/* The address that each name has in the jail. Only the main thread comes here. */
#pragma once
#include "addresses.h"

/* 0 if no line allows the name. */
uint32_t address_for(const struct hosts *hosts, const char *name);

/* Whether the line's name has a fixed address, and so a line in /etc/hosts. */
bool has_fixed_address(const struct hosts *hosts, const struct host *line);

/* NULL if the address stands for no name. It is good until the next address_for(). */
const char *name_at(const struct hosts *hosts, uint32_t address);
