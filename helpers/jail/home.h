/* A plugin's home: the folder that it keeps between launches, and the links to its shares. */
#pragma once
#include "plan.h"

const char *homes_of_profile(const struct request *request);
const char *home_name(const struct request *request, const char *instance);
const char *home_on_host(const struct request *request);

void check_state_folder(void);
void plan_home(struct plan *plan);
void plan_home_links(struct plan *plan);
void make_home(const struct request *request);
