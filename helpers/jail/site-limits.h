/* The site's own defaults for the limits. Its file is read as a manifest is. */
#pragma once
#include "manifest.h"

/* They take the place of the presets, where the manifest says nothing. */
void apply_site_limits(struct manifest *manifest);
