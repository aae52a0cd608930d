/* Stands in for launcher.c, so that a refusal returns to the test and does not exit. */
#pragma once
#include "launcher.h"

extern char refusal[2048];

/* Runs the step; returns the status that it refused with, or 0. */
int attempt(void (*step)(void *), void *argument);

/* Frees what format() has made. */
void release_texts(void);
