/* The `host`, `proxy` and `listen` lines of a manifest. Each of these takes one, or refuses. */
#pragma once
#include "manifest.h"

void take_host(struct manifest *manifest, struct setting *at);
void take_proxy(struct manifest *manifest, struct setting *at);
void take_listen(struct manifest *manifest, struct setting *at);
