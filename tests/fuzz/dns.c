/* The input is a plugin's query to the relay's resolver. */
#include "helpers/relay/dns.h"
#include "fuzz.h"
#include "lib/hosts.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const struct host below = {HOST_WILDCARD, .name = "*.lab.test"};
    struct question question;
    if (size > DNS_MAX_MESSAGE || !read_question(&question, data, size))
        return 0;
    CHECK(question.end <= size && strlen(question.name) < sizeof question.name);
    if (is_host_name(question.name))
        CHECK(is_printable(question.name) && !strpbrk(question.name, " '\"\\$`;*"));
    if (matches_name(&below, question.name)) /* the last two labels are really those */
        CHECK(strncasecmp((const char *)data + question.end - 14, "\3lab\4test", 10) == 0);

    uint8_t *message = malloc(DNS_MAX_MESSAGE);
    CHECK(message != NULL);
    memcpy(message, data, size);
    size_t answered = write_answer(message, &question, (uint32_t)size % 2);
    CHECK(answered >= question.end && answered <= DNS_MAX_MESSAGE);
    CHECK(memcmp(message, data, 2) == 0);
    CHECK(!read_question(&question, message, answered)); /* an answer is never answered */
    free(message);
    return 0;
}
