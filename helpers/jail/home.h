/* The home that a plugin keeps between launches. */
#pragma once
#include "plan.h"

const char *home_on_host(const struct request *request);
void plan_home(struct plan *plan);
void make_home(const struct request *request);
