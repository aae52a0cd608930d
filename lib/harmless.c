#include "lib/harmless.h"
#include "lib/common.h"

enum { LONGEST_CHARACTER = 4 };

/* UTF-8 sorts as its characters do, so these compare as bytes. Within a row, all characters have
 * the same length. */
static const struct range {
    const char *first, *last;
} PRINTABLE[] = {
    /* Left out: the control characters, apart from tab. */
    {"\t", "\t"}, {" ", "~"}, {"\xc2\xa0", "\xdf\xbf"}, /* U+00A0 to U+07FF */
    {"\xe0\xa0\x80", "\xe2\x80\xa7"},                   /* U+0800 to U+2027 */
    /* Left out: 2028 to 202E, which break a line or override its direction. */
    {"\xe2\x80\xaf", "\xe2\x81\xa5"}, /* U+202F to U+2065 */
    /* Left out: 2066 to 2069, which isolate a direction. */
    {"\xe2\x81\xaa", "\xed\x9f\xbf"}, /* U+206A to U+D7FF */
    /* Left out: the surrogates. */
    {"\xee\x80\x80", "\xef\xbf\xbf"},         /* U+E000 to U+FFFF */
    {"\xf0\x90\x80\x80", "\xf4\x8f\xbf\xbf"}, /* U+10000 to U+10FFFF */
};

static bool starts_in_range(const char *bytes, struct range range) {
    size_t length = strlen(range.first);
    if (strncmp(bytes, range.first, length) < 0 || strncmp(bytes, range.last, length) > 0)
        return false;
    for (size_t i = 1; i < length; i++)
        if ((bytes[i] & 0xc0) != 0x80) /* each later byte of a character is 10xxxxxx */
            return false;
    return true;
}

/* The length of the printable character that starts the text, or 0. It looks at a copy, so that a
 * character that is cut short cannot lead it past the end. */
static size_t printable_length(const char *text) {
    char bytes[LONGEST_CHARACTER + 1] = "";
    strncpy(bytes, text, LONGEST_CHARACTER);
    for (size_t i = 0; i < COUNT(PRINTABLE); i++)
        if (starts_in_range(bytes, PRINTABLE[i]))
            return strlen(PRINTABLE[i].first);
    return 0;
}

char *harmless(char *text) {
    size_t end = strlen(text);
    size_t at = 0;
    while (at < end) {
        size_t length = printable_length(text + at);
        if (length == 0)
            text[at++] = '?';
        else
            at += length;
    }
    return text;
}
