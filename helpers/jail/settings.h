/* The text of a manifest, as lines of `key = value`. A value may be a secret, so a refusal repeats
 * none but a path or a host. */
#pragma once
#include "lib/text.h"

struct setting {
    int line;
    const char *place; /* FILE:LINE */
    const char *key, *value;
    bool verbatim; /* it was written with := */
};

/* False for a comment or an empty line. The setting comes with its line and place filled in. */
bool split_line(struct setting *at, char *line);

char *lower_case(const char *text);
long read_number(const struct setting *at, const char *text, long least, long most);

/* Gives each path one spelling, so that paths can be compared as text. Refuses any other. */
const char *read_path(const struct setting *at, const char *text);

/* The NAME of NAME=value. */
const char *name_of(const char *variable);
