/* The jail's network, from outside it. Our uid made the jail's user namespace, so we may do
 * anything with a socket of that network. But only a process inside can make one, and entering
 * cannot be undone. So a child enters, and makes sockets in the table of descriptors that it shares
 * with us. */
#pragma once
#include "addresses.h"

/* Each of these is false, or gives -1, if it fails. */
bool enter_jail(int jail);
int jail_socket(int family, int type, int protocol);
bool lay_routes(const struct hosts *hosts);
bool address_of_line(const struct host *line, union address *address);

/* After this, jail_socket() fails. */
void leave_jail(void);
