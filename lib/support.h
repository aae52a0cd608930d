/* Small things that several helpers need. */
#pragma once
#include "lib/common.h"
#include <stdint.h>

long long now_ms(void);

/* A small file of the kernel's, until the next call. NULL if it cannot be read. */
char *read_text(int folder, const char *path);

/* FNV-1a. It is no defence against anyone who chooses the text. */
uint64_t hash(uint64_t start, const char *text);

int open_pidfd(pid_t pid);

/* Over a Unix socket. If -1 is sent, or anything fails, -1 is received. */
bool send_descriptor(int socket, int fd);
int receive_descriptor(int socket);
