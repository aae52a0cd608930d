/* Every way in which the setuid program is started, for each part of the proof. */
#include "lib/refuse.h"
#include "validate.h"
#include "world.h"

/* The longest command line that is accepted has 8 arguments, and its longest word 59 bytes. A
 * mutant is tried on fewer, and on two callers alone, which is enough to show that it fails. */
enum { MAX_ARGUMENTS = IS_MUTANT ? 2 : 9, MAX_WORD = 64 };

volatile int any_int;
volatile uid_t any_uid;

int main(int argc, char *argv[], char *environment[]);

/* Each is an object of its own, so that no reading may run from one into the next. */
static char word0[MAX_WORD + 1], word1[MAX_WORD + 1], word2[MAX_WORD + 1], word3[MAX_WORD + 1],
    word4[MAX_WORD + 1], word5[MAX_WORD + 1], word6[MAX_WORD + 1], word7[MAX_WORD + 1],
    word8[MAX_WORD + 1], word9[MAX_WORD + 1], variable[MAX_WORD + 1];
static char *words[] = {word0, word1, word2, word3, word4, word5, word6, word7, word8, word9, NULL};
static char *environment[4];

/* ---- The command line ---- */

/* Written out again, so that the proof does not take the table of profiles at its word. */
static const char *name_of_profile(uid_t uid) {
    if (uid == UID_DISCONNECTED)
        return "disconnected";
    if (uid == UID_LOCAL)
        return "local";
    require(uid == UID_EXTERNAL, "the uid is a profile's");
    return "external";
}

static bool names_at(char *const word[], const char *name) {
    if (strncmp(word[0], "--profile=", strlen("--profile=")) == 0)
        return same(word[0] + strlen("--profile="), name);
    return word[1] && same(word[0], "--profile") && same(word[1], name);
}

static bool names(int argc, char *const argv[], const char *name) {
    for (int i = 1; i < argc; i++)
        if (names_at(argv + i, name))
            return true;
    return false;
}

/* All that the part CREDENTIALS takes for granted of a request. */
static void check_request(const struct request *request, int argc, char *const argv[]) {
    require(names(argc, argv, name_of_profile(request->profile.uid)), "the profile was named");
    require(!request->plugin[MAX_NAME] && !request->instance[MAX_NAME] &&
            !request->profile.name[sizeof request->profile.name - 1],
        "each name ends");
    require(self.uid.real == caller && self.uid.effective == caller && self.uid.saved == 0 &&
            self.uid.file_system == caller && may_have_root,
        "the parser leaves the uids alone");
}

static void make_any_request(struct request *request) {
    fill_with_anything(request->plugin, MAX_NAME);
    fill_with_anything(request->instance, MAX_NAME);
    if (any_int)
        refuse("%s", word0);
    fill_with_anything(request->profile.name, sizeof request->profile.name - 1);
    request->dry_run = any_int != 0;
    request->json = any_int != 0;
    request->profile.networked = any_int != 0;
    request->profile.knows_lan = any_int != 0;
    if (any_int)
        request->profile.uid = UID_DISCONNECTED;
    else if (any_int)
        request->profile.uid = UID_LOCAL;
    else
        request->profile.uid = UID_EXTERNAL;
}

/* `run` has main call this in place of the parser. All command lines under all callers would be too
 * many paths, so the parts meet here. */
void parse_in_proof(struct request *request, int argc, char *const argv[]) {
    if (PART == CREDENTIALS)
        make_any_request(request);
    else
        parse_command_line(request, argc, argv);
    if (PART == COMMAND_LINES)
        check_request(request, argc, argv);
    ASSUME(PART == CREDENTIALS || PART == EXECS_ARE_REACHED);
    named_profile = request->profile.uid;
}

static int any_count(int most) {
    int count = 0;
    while (count < most && any_int)
        count++;
    return count;
}

/* Each word ends where its object does, so that a reading past its NUL raises an alarm. */
static void shorten_words(int length) {
    for (int i = 0; i <= MAX_ARGUMENTS; i++)
        words[i] += MAX_WORD - length;
}

static int make_command_line(void) {
    static char *const profiles[] = {
        "--profile=disconnected", "--profile=local", "--profile=external"};
    int argc = 3;
    for (int i = 0; i <= MAX_ARGUMENTS; i++)
        fill_with_anything(words[i], MAX_WORD);
    switch (PART) {
    case CREDENTIALS: /* main looks at one word, and only if that is all */
        return any_int;
    case COMMAND_LINES:
        argc = any_count(1 + MAX_ARGUMENTS);
        break;
    case WORD_ENDS:
        shorten_words(any_count(IS_MUTANT ? 10 : MAX_WORD));
        argc = 2 + any_count(1);
        break;
    case EXECS_ARE_REACHED:
        words[1] = profiles[any_count(2)];
        words[2] = "--plugin=weather";
    }
    words[argc] = NULL;
    return argc;
}

static void make_environment(void) {
    fill_with_anything(variable, MAX_WORD);
    for (size_t i = 0; i + 1 < COUNT(environment); i++)
        environment[i] = any_int ? variable : NULL;
}

/* ---- The caller ---- */

/* Any uid at all. Each case is a range, in which Eva relates the number to its copies. */
static void choose_any_caller(void) {
    static const uid_t special[] = {0, UID_DISCONNECTED, UID_LOCAL, UID_EXTERNAL};
    callers_uid = any_uid;
    ASSUME(callers_uid != (uid_t)-1); /* which is nobody's */
    for (size_t i = 0; i < COUNT(special); i++) {
        if (callers_uid < special[i] || callers_uid > special[i])
            continue;
        caller = special[i];
    }
}

void prove(void) {
    callers_uid = caller = CALLER;
    if (PART == CREDENTIALS && !IS_MUTANT)
        choose_any_caller();
    else if (PART != COMMAND_LINES && PART != WORD_ENDS && any_int)
        callers_uid = caller = 0;

    uid_t owner = 0;
    if (PART == CREDENTIALS && !IS_MUTANT && any_int) /* the file has lost its setuid bit */
        owner = caller;
    self = (struct credentials){.uid = {caller, owner, owner, owner},
        .gid = {any_uid, any_uid, any_uid, any_uid},
        .may_have_groups = true,
        .may_have_capabilities = true};
    errno = any_int;
    make_environment();
    int argc = make_command_line();
    exit(main(argc, words, environment));
}
