/* How one program of a launch tells the next what it needs. A message is the size of its head, by
 * which another version is noticed; the head, a struct with no pointer; and lists of texts. A list
 * is a count, and that many texts that each end with a NUL. */
#pragma once
#include "lib/text.h"

struct message {
    void *head;
    size_t head_size;
    struct list *lists;
    size_t list_count;
};

/* Each of these closes the descriptor, and is false unless the whole message went through. */
bool write_message(int fd, struct message message);
bool read_message(int fd, struct message message);

/* For one of several, and so it closes nothing. */
bool read_next_message(FILE *in, struct message message);

/* Reads what the launcher has left for this program, or refuses. */
struct hand_over take_over(struct list *caller_variables);
