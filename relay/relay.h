/* One connection of the relay. */
#pragma once
#include <stdbool.h>

/* Sets a socket option to 1, and returns 0 if that worked. */
int turn_on(int fd, int level, int option);

/* A connected, non-blocking socket, or -1. The name is looked up each time. */
int dial(const char *name, const char *port);

/* While this is on, the peer cannot take a failure, or our death, for the end of the data. */
void reset_on_close(int fd, bool on);

/* Copies both ways until both have ended, or one has failed. */
void pump(int client, int server);
