/* Every way in which the setuid program is started, for each part of the proof. */
#include "lib/refuse.h"
#include "validate.h"
#include "world.h"

/* The longest command line that is accepted has 8 arguments, and its longest word 59 bytes. A
 * mutant is tried on fewer, and on two callers and one profile, which is enough to show that it
 * fails. */
enum { MAX_ARGUMENTS = IS_MUTANT ? 2 : 9, MAX_WORD = 64, MAX_SHORT_WORD = IS_MUTANT ? 10 : 32 };

volatile int any_int;
volatile uid_t any_uid;

int main(int argc, char *argv[], char *environment[]);

/* Each is an object of its own, so that no reading may run from one into the next. */
static char word0[MAX_WORD + 1], word1[MAX_WORD + 1], word2[MAX_WORD + 1], word3[MAX_WORD + 1],
    word4[MAX_WORD + 1], word5[MAX_WORD + 1], word6[MAX_WORD + 1], word7[MAX_WORD + 1],
    word8[MAX_WORD + 1], word9[MAX_WORD + 1], variable[MAX_WORD + 1];
static char *words[] = {word0, word1, word2, word3, word4, word5, word6, word7, word8, word9, NULL};
static char *environment[4];

/* A refusal looks at each word. If those were the parser's, Eva would go through it once more for
 * each of the parser's paths. */
static char *any_words[] = {variable, variable, NULL};

/* The command line as main was given it. */
static int given_count;
static char *given[COUNT(words)];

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

static bool names(const char *name) {
    for (int i = 1; i < given_count; i++)
        if (names_at(given + i, name))
            return true;
    return false;
}

/* All that the part CREDENTIALS takes for granted of a request. */
static void check_request(const struct request *request) {
    require(names(name_of_profile(request->profile.uid)), "the profile was named");
    require(!request->plugin[MAX_NAME] && !request->instance[MAX_NAME] &&
            !request->profile.name[sizeof request->profile.name - 1],
        "each name ends");
    require(given_count > 2, "a request takes two arguments");
    require(!ids_were_used, "the parser is the same for every caller");
    require(may_have_root && audited_request == request, "the parser leaves refusals as they were");
}

static void forget_who_asks(struct request *request) {
    request->caller_uid = any_uid;
    request->caller_pid = any_int;
    request->launcher_pid = any_int;
    request->has_cgroup = any_int != 0;
}

static void make_any_request(struct request *request) {
    fill_with_anything(request->plugin, MAX_NAME);
    fill_with_anything(request->instance, MAX_NAME);
    if (any_int)
        refuse("usage", "%s", word0);
    ASSUME(given_count > 2);
    fill_with_anything(request->profile.name, sizeof request->profile.name - 1);
    request->action = any_int & 3;
    request->json = any_int != 0;
    request->profile.networked = any_int != 0;
    request->profile.knows_lan = any_int != 0;
    if (IS_MUTANT || any_int)
        request->profile.uid = UID_DISCONNECTED;
    else if (any_int)
        request->profile.uid = UID_LOCAL;
    else
        request->profile.uid = UID_EXTERNAL;
}

/* `run` has main call this in place of the parser. All command lines under all callers would be too
 * many paths, so the parts meet here. */
void parse_in_proof(struct request *request, int argc, char *const argv[]) {
    ids_were_used = false;
    if (PART != EXECS_ARE_REACHED)
        forget_who_asks(request);
    require(command_line == argv, "a refusal looks at the command line");
    if (PART != CREDENTIALS)
        command_line = any_words;
    if (PART == CREDENTIALS)
        make_any_request(request);
    else
        parse_command_line(request, argc, argv);
    if (PART == COMMAND_LINES)
        check_request(request);
    ASSUME(PART == CREDENTIALS || PART == EXECS_ARE_REACHED);
    named_profile = request->profile.uid;
}

static int any_count(int most) {
    int count = 0;
    while (count < most && any_int)
        count++;
    return count;
}

/* The vector ends where its object does, so that a reading past its NULL raises an alarm. */
static char **final_words(int count) {
    given_count = count;
    return words + COUNT(words) - 1 - count;
}

/* Before the parser, main may look at the words only if there are two. */
static char **make_words_for_main(void) {
    if (any_int)
        return final_words(2);
    char **none = final_words(0);
    given_count = any_int;
    ASSUME(given_count < 2 || given_count > 2);
    return none;
}

static char **make_command_line(void) {
    static char *const profiles[] = {
        "--profile=disconnected", "--profile=local", "--profile=external"};
    for (size_t i = 0; words[i]; i++)
        fill_with_anything(words[i], MAX_WORD);
    if (PART == CREDENTIALS)
        return make_words_for_main();
    char **argv = final_words(PART == COMMAND_LINES ? any_count(1 + MAX_ARGUMENTS) : 3);
    if (PART == WORD_ENDS) /* one word then ends where its object does */
        argv[1 + any_count(1)] += MAX_WORD - any_count(MAX_SHORT_WORD);
    if (PART == EXECS_ARE_REACHED) {
        argv[1] = profiles[any_count(2)];
        argv[2] = "--plugin=weather";
    }
    for (int i = 0; i < given_count; i++)
        given[i] = argv[i];
    return argv;
}

/* The second is empty, with no room behind it. */
static void make_environment(void) {
    fill_with_anything(variable, MAX_WORD);
    environment[0] = any_int ? variable : NULL;
    environment[1] = any_int ? variable + MAX_WORD : NULL;
    environment[2] = any_int ? variable : NULL;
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
    char **argv = make_command_line();
    exit(main(given_count, argv, environment));
}
