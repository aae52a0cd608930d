/* The input is the arguments, with a NUL between each two. */
#include "fuzz.h"
#include "validate.h"

static char **words;
static int word_count;

static void parse(void *unused) {
    (void)unused;
    parse_command_line(&request, word_count, words);
}

/* Each word has a block of its own, and the list no spare room, so that ASan sees any overrun. */
static void split(const char *text, size_t size) {
    word_count = size > 0 ? 2 : 0;
    for (size_t i = 0; i < size; i++)
        word_count += text[i] == '\0';
    words = calloc(word_count + 1, sizeof *words);
    CHECK(words);
    for (int i = 0; i < word_count; i++) {
        const char *word = i == 0 ? PROGRAM : text;
        words[i] = copy_of(word, strlen(word));
        text += i == 0 ? 0 : strlen(word) + 1;
    }
}

/* One step of a path. With a dot it could be "..", another plugin's file or another's home. */
static void check_name(const char *name) {
    CHECK(name && *name && strlen(name) <= 48);
    CHECK(!strpbrk(name, "/."));
    CHECK(*name != '-');
    for (; *name; name++)
        CHECK(*name > ' ' && *name < 0x7f && *name != '"' && *name != '\\');
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    start_afresh();
    split(copy_of(data, size), size);
    int status = attempt(parse, NULL);
    if (status) {
        check_refusal(status);
    } else {
        CHECK(request.profile.uid != 0);
        check_name(request.plugin);
        if (request.instance[0] || request.action == LAUNCH || request.action == DRY_RUN)
            check_name(request.instance);
        audit(-1, audit_subject(&request), "launch", NULL, "");
        check_event("launch", NULL, "");
    }
    free(words);
    return 0;
}
