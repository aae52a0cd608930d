/* validate.c under ASan and UBSan. Needs no root and no network. */
#include "harness.h"
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)
#define PARSE(...) attempt(parse, (char *[]){"mcp-launcher", __VA_ARGS__, NULL})
#define assert_refused(status, text)                                                               \
    do {                                                                                           \
        assert_int_equal(status, EXIT_REFUSED);                                                    \
        if (!strstr(refusal, text) || !strstr(refusal, "; "))                                      \
            fail_msg("refused with: %s", refusal);                                                 \
    } while (0)

static struct request request;

static void parse(void *words) {
    char **argv = words;
    int argc = 0;
    while (argv[argc])
        argc++;
    parse_command_line(&request, argc, argv);
}

TEST(flags_in_both_forms) {
    assert_int_equal(PARSE("--plugin", "a_b-9", "--dry-run", "--profile=external"), 0);
    assert_string_equal(request.plugin, "a_b-9");
    assert_string_equal(request.instance, "default");
    assert_int_equal(request.profile->uid, UID_EXTERNAL);
    assert_true(request.dry_run);
}

TEST(help_and_version_stand_alone) {
    assert_int_equal(PARSE("--help"), 0);
    assert_true(request.help && !request.version);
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
        make_harmless(text, strlen(text));
        assert_string_equal(text, cases[i][1]);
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
    assert_refused(attempt(check_path, "/dev/null/plugin.so"), "cannot reach");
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
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    release_texts();
    return failed;
}
