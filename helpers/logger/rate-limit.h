/* How many of a plugin's lines may pass: a burst at once, and then so many a second. */
#pragma once
#include <stdbool.h>

enum { BURST_LINES = 200 };

struct rate_limit {
    double lines_per_second, credit;
    long long last_refill_ms;
};

/* It starts with a whole burst, or with a second's lines if that is more. */
struct rate_limit new_rate_limit(double lines_per_second, long long now_ms);
void refill(struct rate_limit *limit, long long now_ms);
bool has_credit(const struct rate_limit *limit);

/* False if the line must be dropped. */
bool take_credit(struct rate_limit *limit);
