/* A plan becomes bwrap's arguments, and this process becomes bwrap. */
#pragma once
#include "plan.h"

/* The namespaces and the mounts. It also checks each program that the launch will execute. */
struct list bwrap_arguments(const struct plan *plan);

/* Starts the relay if the plan has one, ends the arguments with the loader, and executes them. */
_Noreturn void start_jail(const struct plan *plan, struct list argv);
