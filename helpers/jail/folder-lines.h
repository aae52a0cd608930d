/* The lines of a manifest that name folders. Each of these takes one, or refuses. */
#pragma once
#include "manifest.h"

void take_scratch(struct manifest *manifest, struct setting *at);
void take_bind(struct manifest *manifest, struct setting *at);
void take_share(struct manifest *manifest, struct setting *at);
void take_instance_share(struct manifest *manifest, struct setting *at);
void take_project(struct manifest *manifest, struct setting *at);
void take_protect(struct manifest *manifest, struct setting *at);
