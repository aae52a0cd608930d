#include "rate-limit.h"
#include <sys/param.h>

static double most_credit(double lines_per_second) {
    return MAX((double)BURST_LINES, lines_per_second);
}

struct rate_limit new_rate_limit(double lines_per_second, long long now_ms) {
    return (struct rate_limit){lines_per_second, most_credit(lines_per_second), now_ms};
}

void refill(struct rate_limit *limit, long long now_ms) {
    double earned = (double)(now_ms - limit->last_refill_ms) * limit->lines_per_second / 1000;
    limit->credit = MIN(limit->credit + earned, most_credit(limit->lines_per_second));
    limit->last_refill_ms = now_ms;
}

bool has_credit(const struct rate_limit *limit) {
    return limit->credit >= 1;
}

bool take_credit(struct rate_limit *limit) {
    if (!has_credit(limit))
        return false;
    limit->credit--;
    return true;
}
