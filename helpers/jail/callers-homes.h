/* Where the plugin's callers live. The owner of every share is among them. */
#pragma once
#include "manifest.h"

/* With no link in it. NULL if that uid has no account, or the directory service does not answer. */
const char *home_of_caller(const char *uid);
