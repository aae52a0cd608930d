/* Whether the manifest lets this caller, and this profile, have the plugin. Each returns or
 * refuses. */
#pragma once
#include "manifest.h"

void check_caller(const struct manifest *manifest, const struct request *request);
void check_profile(const struct manifest *manifest, const struct request *request);
