/* --homes and --erase: a caller looks after the homes that a plugin keeps for it. No jail is built,
 * and nothing of the plugin runs. */
#pragma once
#include "plan.h"

void list_homes(const struct plan *plan);
void erase_home(const struct plan *plan);
