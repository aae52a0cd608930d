/* As much of DNS as it takes to answer a stub resolver. A query comes from the plugin. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { DNS_MAX_MESSAGE = 512, DNS_A = 1, DNS_TXT = 16, DNS_AAAA = 28, DNS_SRV = 33 };

struct question {
    char name[256]; /* in lower case, with a ? for each dot or NUL inside a label */
    uint16_t type;
    size_t end; /* of the question, in the message */
};

/* False unless it is a query with one question. */
bool read_question(struct question *question, const uint8_t *message, size_t size);

/* Turns that query into its answer, and returns the size. An address of 0 means no such name. */
size_t write_answer(
    uint8_t message[DNS_MAX_MESSAGE], const struct question *question, uint32_t address);
