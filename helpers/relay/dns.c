/* RFC 1035, section 4.1. No compression is read, as one question has nothing to point back at. */
#include "dns.h"
#include <ctype.h>
#include <string.h>

enum { FLAGS = 2, RESULT = 3, QUESTIONS = 4, ANSWERS = 6, HEADER_SIZE = 12, MAX_LABEL = 63 };
enum { IS_ANSWER = 0x80, OPERATION = 0x78, WANTS_RECURSION = 0x01 }; /* in FLAGS */
enum { HAS_RECURSION = 0x80, NO_SUCH_NAME = 3 };                     /* in RESULT */

static uint16_t number_at(const uint8_t *bytes) {
    return (uint16_t)(bytes[0] << 8 | bytes[1]);
}

bool read_question(struct question *question, const uint8_t *message, size_t size) {
    if (size < HEADER_SIZE || (message[FLAGS] & (IS_ANSWER | OPERATION)))
        return false;
    if (number_at(message + QUESTIONS) != 1)
        return false;
    size_t at = HEADER_SIZE, length = 0;
    while (at < size && message[at] != 0) {
        size_t label = message[at++];
        if (label > MAX_LABEL || label > size - at || length + 1 + label >= sizeof question->name)
            return false;
        if (length > 0)
            question->name[length++] = '.';
        for (; label > 0; label--, at++) {
            bool would_mislead = message[at] == '.' || message[at] == '\0';
            question->name[length++] = (char)(would_mislead ? '?' : tolower(message[at]));
        }
    }
    question->name[length] = '\0';
    question->end = at + 5; /* the empty label, the type and the class */
    if (question->end > size)
        return false;
    question->type = number_at(message + at + 1);
    return true;
}

size_t write_answer(
    uint8_t message[DNS_MAX_MESSAGE], const struct question *question, uint32_t address) {
    message[FLAGS] = IS_ANSWER | (message[FLAGS] & WANTS_RECURSION);
    message[RESULT] = HAS_RECURSION | (address ? 0 : NO_SUCH_NAME);
    memset(message + ANSWERS, 0, HEADER_SIZE - ANSWERS);
    if (!address || question->type != DNS_A)
        return question->end;
    const uint8_t answer[] = {
        0xc0, HEADER_SIZE,                                         /* the question's name */
        0, DNS_A, 0, 1,                                            /* its type and class */
        0, 0, 0, 1,                                                /* one second to live */
        0, 4, address >> 24, address >> 16, address >> 8, address, /* four bytes of data */
    };
    message[ANSWERS + 1] = 1;
    memcpy(message + question->end, answer, sizeof answer);
    return question->end + sizeof answer;
}
