/* The jail's DNS. It answers from the `host` lines alone, so no query leaves the machine. */
#pragma once
#include "addresses.h"

int open_resolver(void);
void answer_query(int resolver, const struct hosts *hosts);
