/* Carrying one connection. The relay and the inbound helper share this. */
#pragma once
#include <stdbool.h>

/* Sets a socket option to 1, and returns 0 if that worked. */
int turn_on(int fd, int level, int option);

/* While this is on, the peer cannot take a failure, or our death, for the end of the data. */
void reset_on_close(int fd, bool on);

/* Copies both ways until both have ended, or one has failed. Neither socket may block. */
void pump(int client, int server);

/* Runs the function in a thread that nobody waits for. False if it cannot. */
bool start_thread(void *(*function)(void *), void *argument);
