#pragma once
#include "plan.h"

/* Refuses unless every file of the plugin's folder and of its runtime is root's alone. */
void inspect_files(const struct plan *plan);
