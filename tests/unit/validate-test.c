/* The checks of input, under ASan and UBSan. Needs no root and no network. */
#include "helpers/jail/variables.h"
#include "helpers/supervisor/checks.h"
#include "lib/trust.h"
#include "made-up-host.h"
#include "validate.h"
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>

#define MANIFEST PLUGIN_DIR "/m.conf"
#define TEST(name) static void name(__attribute__((unused)) void **state)
#define PARSE(...) attempt(parse, (char *[]){"mcp-launcher", __VA_ARGS__, NULL})
#define assert_refused(status, text)                                                               \
    do {                                                                                           \
        assert_int_equal(status, EXIT_REFUSED);                                                    \
        if (!strstr(shown, text) || !strstr(shown, "; "))                                          \
            fail_msg("refused with: %s", shown);                                                   \
    } while (0)

static void parse(void *words) {
    char **argv = words;
    int argc = 0;
    while (argv[argc])
        argc++;
    request = (struct request){0};
    parse_command_line(&request, argc, argv);
}

TEST(flags_in_both_forms) {
    assert_int_equal(PARSE("--plugin", "a_b-9", "--dry-run", "--profile=external"), 0);
    assert_string_equal(request.plugin, "a_b-9");
    assert_string_equal(request.instance, "default");
    assert_int_equal(request.profile.uid, UID_EXTERNAL);
    assert_int_equal(request.action, DRY_RUN);
}

/* main answers them when they do: see command-line.bats. */
TEST(help_and_version_stand_alone) {
    assert_refused(PARSE("--help", "--version"), "--help");
    assert_refused(PARSE("--version", "--plugin=a"), "--version");
}

TEST(argc_of_zero_reads_nothing) {
    assert_refused(attempt(parse, (char *[]){NULL}), "--profile is missing");
}

TEST(names_are_at_most_48_long) {
    assert_int_equal(PARSE("--profile=local", format("--plugin=%048d", 0)), 0);
    assert_refused(PARSE("--profile=local", format("--plugin=%049d", 0)), "bad --plugin");
}

TEST(names_hold_only_the_listed_bytes) {
    for (int byte = 1; byte < 256; byte++) {
        bool alphanumeric = (byte >= 'a' && byte <= 'z') || (byte >= '0' && byte <= '9');
        assert_int_equal(!PARSE("--profile=local", format("--plugin=%c", byte)), alphanumeric);
        assert_int_equal(!PARSE("--profile=local", "--plugin=a", format("--instance=a%c", byte)),
            alphanumeric || byte == '-' || byte == '_');
    }
}

TEST(misuse_is_named) {
    assert_refused(PARSE("--profile=local", "--plugin"), "--plugin needs a name");
    assert_refused(PARSE("--profile", "--plugin=a"), "bad --profile");
    assert_refused(PARSE("--plugin=a", "--plugin=a"), "--plugin is repeated");
    assert_refused(PARSE("--plugins=a"), "unknown");
    assert_refused(PARSE("--dry-run", "--erase"), "conflicting argument '--erase'");
    assert_refused(PARSE("--dry-run=no"), "unknown");
    assert_refused(PARSE("--profile=loca", "--plugin=a"), "no profile");
}

TEST(harmless_text_keeps_only_printable_utf8) {
    static const char *const cases[][2] = {
        {"plain\ttext é 天 😀", "plain\ttext é 天 😀"},
        {"\x1b[2J\r\n\x7f", "?[2J???"},
        {"\x9b \xc2\x9b", "? ??"},
        {"\xc0\x80 \xe0\x80\xaf \xed\xa0\x80 \xf4\x90\x80\x80", "?? ??? ??? ????"},
        {"\xe2\x80\xa8 cut \xe2\x82", "??? cut ??"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        char *text = format("%s", cases[i][0]);
        assert_string_equal(harmless(text), cases[i][1]);
    }
}

static void check_fd(void *fd) {
    check_stdio(*(int *)fd);
}

TEST(stdio_is_no_folder_and_no_loose_socket) {
    int fds[2] = {open("/", O_RDONLY)};
    assert_refused(attempt(check_fd, fds), "folder");
    assert_int_equal(socketpair(AF_UNIX, SOCK_DGRAM, 0, fds), 0);
    assert_refused(attempt(check_fd, fds), "socket");
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, fds), 0);
    assert_int_equal(attempt(check_fd, fds), 0);
}

static void check_path(void *path) {
    struct stat file;
    assert_false(exists_trusted(path, &file));
}

TEST(a_path_through_a_shared_folder_is_refused) {
    assert_refused(attempt(check_path, "/tmp/no-such-plugin.so"), "other than root");
    assert_refused(attempt(check_path, "/etc/passwd/plugin.so"), "Not a directory");
}

static int manifest_of_size(const char *text, size_t size) {
    static const char *const environment[] = {"TOKENS=no", "TOKEN=a=b\nc", "ld_preload=x", NULL};
    request = (struct request){.profile = *find_profile("local")};
    return attempt(
        run_builder, &(struct made_up_launch){text, size, PLUGIN_FOLDER, environment, 6});
}

static int manifest(const char *text) {
    return manifest_of_size(text, strlen(text));
}

TEST(a_manifest_as_people_save_it) {
    assert_int_equal(
        manifest(
            "\xef\xbb\xbf# caf\xe9\r\n\r\n ARG\t=\ta  b \r\nCommand=node\r\narg =\r\n"
            "Profiles = external, local\r\nState = YES\r\ntmp-mb = 7\r\nBind = /srv/my é/:/w/"),
        0);
    assert_string_equal(plan.manifest.command, "node");
    assert_int_equal(plan.manifest.arguments.count, 2);
    assert_string_equal(plan.manifest.arguments.items[0], "a  b");
    assert_string_equal(plan.manifest.arguments.items[1], "");
    assert_true(plan.manifest.keeps_state);
    assert_int_equal(plan.manifest.limits[TMP_MB].value, 7);
    const char *const *word = executed;
    while (*word && !same(*word, "--bind-fd"))
        word++;
    assert_non_null(*word);
    assert_string_equal(path_opened_as((int)strtol(word[1], NULL, 10)), "/srv/my é");
    assert_string_equal(word[2], "/w");
}

TEST(a_manifest_as_people_type_it) {
    assert_int_equal(manifest("profiles = Local\nstate = On\ncommand =\u00a0node\u00a0\n"
                              "env = A = b = c\nenv = B= c\nenv = C =\narg =\u00a0a"),
        0);
    assert_true(plan.manifest.keeps_state);
    assert_string_equal(plan.manifest.command, "node");
    assert_string_equal(plan.manifest.variables.items[0], "A=b = c");
    assert_string_equal(plan.manifest.variables.items[1], "B= c"); /* as it always was */
    assert_string_equal(plan.manifest.variables.items[2], "C=");
    assert_string_equal(plan.manifest.arguments.items[0], "\u00a0a");
    assert_int_equal(manifest("state = False"), 0);
    assert_false(plan.manifest.keeps_state);
}

TEST(quotes_and_hashes_are_text_or_refused) {
    assert_int_equal(
        manifest("command=node\narg := \"a\" # b\narg = {\"a\": \"b#c\"}\narg = it's"), 0);
    assert_string_equal(plan.manifest.arguments.items[0], "\"a\" # b");
    assert_string_equal(plan.manifest.arguments.items[1], "{\"a\": \"b#c\"}");
    assert_string_equal(plan.manifest.arguments.items[2], "it's");
}

TEST(variables_are_passed_set_or_blocked) {
    assert_int_equal(manifest(""), 0);
    size_t fixed = plan.variables.count;
    assert_int_equal(manifest("env=TOKEN\nenv=UNSET\nenv=ld_preload\nenv=PATH=/x"), 0);
    struct list variables = plan.variables;
    assert_int_equal(variables.count, fixed + 2);
    assert_string_equal(variables.items[fixed], "TOKEN=a=b\nc");
    assert_string_equal(variables.items[fixed + 1], "PATH=/x");
    assert_non_null(strstr(logged, "\"env_vars_blocked\""));
    assert_non_null(strstr(logged, "\"cause\":\"ld_preload\""));
}

TEST(each_limit_has_its_key_and_its_range) {
    for (enum limit limit = 0; limit < LIMIT_COUNT; limit++) {
        const struct range *rule = &RANGES[limit];
        assert_refused(manifest(format("%s = many", rule->key)), "bad number");
        assert_int_equal(manifest(format("%s = %ld", rule->key, rule->most)), 0);
        assert_int_equal(plan.manifest.limits[limit].value, rule->most);
        assert_refused(manifest(format("%s = %ld", rule->key, rule->most + 1)), "bad number");
        assert_refused(manifest(format("%s = %ld", rule->key, rule->least - 1)), "bad number");
    }
}

TEST(a_wrong_line_is_named_and_no_value_repeated) {
    static const char *const cases[][2] = {
        {"comand = secret", "unknown key 'comand'"},
        {"state = no\nSTATE = no", "m.conf:3: state is repeated"},
        {"tmp-mb = 1\ntmp-mb = 1", "m.conf:3: tmp-mb is repeated"},
        {"secret", "m.conf:2: line is no setting"},
        {"env: secret", "m.conf:2: line is no setting"},
        {"tmp-mb = 1,000", "bad number"},
        {"tmp-mb = 0", "bad number"},
        {"tmp-mb = 99999999999999999999", "bad number"},
        {"tmp-mb =", "bad number"},
        {"state = maybe", "yes or no"},
        {"profiles = external", "local is not among"},
        {"profiles =", "profiles is empty"},
        {"profiles = local lan", "lan is no profile"},
        {"command = bash", "not allowed"},
        {"command = Node", "not allowed"},
        {"secret==", "unknown key"},
        {"arg = --root \"secret\"", "quotes"},
        {"command = node secret", "not allowed"},
        {"command = /usr/bin/node", "not allowed"},
        {"command = /app/../bin/sh", "plain path"},
        {"arg = secret", "needs a command"},
        {"arg = 'secret'", "quotes"},
        {"env = A=\"secret\"", "quotes"},
        {"env = A=secret # mine", "quotes or a '#'"},
        {"env = A B = secret", "bad name"},
        {"env = =secret", "bad name"},
        {"env = A=secret\xe9", "UTF-8"},
        {"# old Mac\rstate = yes", "stray byte"},
        {"host = a*.example.org", "bad wildcard"},
        {"bind = work", "plain path"},
        {"bind = /", "plain path"},
        {"bind = /a//b", "plain path"},
        {"bind = /a:/b:ro", "plain path"},
        {"bind = /a:/usr/bin", "overlaps /usr"},
        {"bind = /a:/app", "overlaps /app"},
        {"bind = /a:/app/node_modules", "overlaps /app"},
        {"bind = /a:/tmp", "overlaps /tmp"},
        {"ro-bind = /a:" JAIL_HOME "/a", "overlaps " JAIL_HOME},
        {"bind = /a:/w\nro-bind = /b:/w/b", "overlaps /w"},
        {"ro-bind = /b:/w/b\nbind = /a:/w", "overlaps /w/b"},
        {"bind = /a\nro-bind = /a/b:/b", "/a/b nests with"},
        {"bind = /usr:" JAIL_RUNTIME, "no runtime"},
        {"bind = /usr:" JAIL_RUNTIME "/bin", "no runtime"},
        {"ro-bind = /usr:/etc/ld.so.preload", "outside the filter"},
        {"ro-bind = " STATE_DIR "/local:/w", "would expose"},
        {"ro-bind = " PLUGIN_DIR ":/w", "would expose"},
        {"ro-bind = /proc/1:/w", "would expose"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_refused(manifest(format("\n%s\n", cases[i][0])), cases[i][1]);
        assert_true(strstr(shown, PROGRAM ": " MANIFEST ":") == shown && !strstr(shown, "secret"));
    }
    assert_int_equal(manifest("bind = /a\nbind = /ab\nbind = /tmp/a"), 0);
}

TEST(a_manifest_has_a_size_limit_and_no_nul) {
    assert_int_equal(manifest(format("\n#%*s", MAX_MANIFEST - 2, "")), 0);
    assert_refused(
        manifest(format("\n#%*s", MAX_MANIFEST - 1, "")), "m.conf:2: file passes 64 KiB");
    char text[] = "\nstate = no\0\n";
    assert_refused(
        manifest_of_size(text, sizeof text - 1), "m.conf:2: file is UTF-16 or holds a NUL");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flags_in_both_forms),
        cmocka_unit_test(help_and_version_stand_alone),
        cmocka_unit_test(argc_of_zero_reads_nothing),
        cmocka_unit_test(names_are_at_most_48_long),
        cmocka_unit_test(names_hold_only_the_listed_bytes),
        cmocka_unit_test(misuse_is_named),
        cmocka_unit_test(harmless_text_keeps_only_printable_utf8),
        cmocka_unit_test(stdio_is_no_folder_and_no_loose_socket),
        cmocka_unit_test(a_path_through_a_shared_folder_is_refused),
        cmocka_unit_test(a_manifest_as_people_save_it),
        cmocka_unit_test(a_manifest_as_people_type_it),
        cmocka_unit_test(quotes_and_hashes_are_text_or_refused),
        cmocka_unit_test(variables_are_passed_set_or_blocked),
        cmocka_unit_test(each_limit_has_its_key_and_its_range),
        cmocka_unit_test(a_wrong_line_is_named_and_no_value_repeated),
        cmocka_unit_test(a_manifest_has_a_size_limit_and_no_nul),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    start_afresh();
    return failed;
}
