/* What the `host` lines allow, and the logger's rate limit. Needs no root and no network. */
#include "helpers/logger/rate-limit.h"
#include "lib/hosts.h"
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

static struct hosts hosts;

static void list(enum host_kind kind, const char *name, uint16_t port) {
    struct host *line = &hosts.items[hosts.count++];
    *line = (struct host){kind, .port = port};
    snprintf(line->name, sizeof line->name, "%s", name);
}

static int list_nothing(__attribute__((unused)) void **state) {
    hosts.count = hosts.listen_count = 0;
    return 0;
}

TEST(a_name_allows_itself_on_its_port) {
    assert_false(is_allowed(&hosts, "api.example.org", 443));
    list(HOST_NAME, "api.example.org", 443);
    list(HOST_NAME, "db.example.org", 5432);
    assert_true(is_allowed(&hosts, "api.example.org", 443));
    assert_true(is_allowed(&hosts, "db.example.org", 5432));
    assert_false(is_allowed(&hosts, "api.example.org", 5432)); /* the port of another line */
    assert_false(is_allowed(&hosts, "example.org", 443));
    assert_false(is_allowed(&hosts, "a.api.example.org", 443));
    assert_false(is_allowed(&hosts, "api.example.org.evil.test", 443));
}

TEST(a_wildcard_stands_for_whole_labels) {
    list(HOST_WILDCARD, "*.example.org", 443);
    assert_true(is_allowed(&hosts, "a.example.org", 443));
    assert_true(is_allowed(&hosts, "a.b.example.org", 443));
    assert_false(is_allowed(&hosts, "a.example.org", 80));
    static const char *const others[] = {"example.org", ".example.org", "badexample.org",
        "a.example.org.evil.test", "a..example.org", "a?.example.org", "*.example.org"};
    for (size_t i = 0; i < COUNT(others); i++)
        assert_false(is_allowed(&hosts, others[i], 443));
}

TEST(no_wildcard_matches_an_address_or_localhost) {
    list(HOST_WILDCARD, "*", ANY_PORT);
    assert_true(is_allowed(&hosts, "printer", 9100));
    assert_true(is_allowed(&hosts, "localhost.example.org", 1));
    static const char *const others[] = {"localhost", "a.localhost", "127.0.0.1", "127.1",
        "2130706433", "0x7f.1", "::1", "--yes", ""};
    for (size_t i = 0; i < COUNT(others); i++)
        assert_false(is_allowed(&hosts, others[i], 443));
    list(HOST_LOCALHOST, "localhost", 5432);
    list(HOST_ADDRESS, "127.0.0.1", 6379);
    assert_true(is_allowed(&hosts, "localhost", 5432));
    assert_true(is_allowed(&hosts, "127.0.0.1", 6379));
    assert_false(is_allowed(&hosts, "localhost", 6379));
}

TEST(a_name_is_told_by_the_kind_of_line_that_allows_it) {
    list(HOST_NAME, "a.example.org", 80);
    assert_true(is_named_by(&hosts, HOST_NAME, "a.example.org"));
    assert_false(is_named_by(&hosts, HOST_WILDCARD, "a.example.org") || has_wildcard(&hosts));
    list(HOST_WILDCARD, "*.example.org", 443);
    assert_true(is_named_by(&hosts, HOST_WILDCARD, "a.example.org") && has_wildcard(&hosts));
    assert_false(is_named_by(&hosts, HOST_NAME, "b.example.org"));
}

TEST(a_host_name_has_at_most_253_bytes) {
    char name[MAX_HOST_NAME + 2] = "";
    assert_true(is_host_name(memset(name, 'a', MAX_HOST_NAME)));
    assert_false(is_host_name(memset(name, 'a', MAX_HOST_NAME + 1)));
}

static int lines_that_pass(struct rate_limit *limit) {
    int count = 0;
    while (count < 1000000 && take_credit(limit))
        count++;
    return count;
}

TEST(a_burst_passes_and_then_the_rate) {
    struct rate_limit limit = new_rate_limit(20, 5000);
    assert_int_equal(lines_that_pass(&limit), BURST_LINES);
    refill(&limit, 5049);
    assert_false(has_credit(&limit));
    refill(&limit, 6001);
    assert_int_equal(lines_that_pass(&limit), 20);
}

TEST(a_dropped_line_costs_nothing_and_fractions_add_up) {
    struct rate_limit limit = new_rate_limit(1, 0);
    int passed = lines_that_pass(&limit);
    for (long long now = 1; now <= 10500; now++) {
        refill(&limit, now);
        passed += lines_that_pass(&limit);
    }
    assert_int_equal(passed, BURST_LINES + 10);
}

TEST(silence_saves_up_one_burst_or_one_second) {
    const long long a_year = 365LL * 24 * 3600 * 1000;
    struct rate_limit slow = new_rate_limit(20, 0), fast = new_rate_limit(100000, 0);
    assert_int_equal(lines_that_pass(&fast), 100000);
    refill(&slow, a_year);
    refill(&fast, a_year);
    assert_int_equal(lines_that_pass(&slow), BURST_LINES);
    assert_int_equal(lines_that_pass(&fast), 100000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_name_allows_itself_on_its_port, list_nothing),
        cmocka_unit_test_setup(a_wildcard_stands_for_whole_labels, list_nothing),
        cmocka_unit_test_setup(no_wildcard_matches_an_address_or_localhost, list_nothing),
        cmocka_unit_test_setup(a_name_is_told_by_the_kind_of_line_that_allows_it, list_nothing),
        cmocka_unit_test(a_host_name_has_at_most_253_bytes),
        cmocka_unit_test(a_burst_passes_and_then_the_rate),
        cmocka_unit_test(a_dropped_line_costs_nothing_and_fractions_add_up),
        cmocka_unit_test(silence_saves_up_one_burst_or_one_second),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
