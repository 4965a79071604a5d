#include "unit.h"

#include "symbols/perf_map.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static struct perf_map *map;
static FILE *file;

static int set_up(void **state)
{
    (void)state;
    map = perf_map_new();
    file = fdopen(memfd_create("perf.map", 0), "a");
    return !map || !file;
}

static int tear_down(void **state)
{
    (void)state;
    perf_map_free(map);
    return fclose(file);
}

static void append(const char *text)
{
    fputs(text, file);
    assert_int_equal(fflush(file), 0);
    perf_map_update(map, fileno(file));
}

static void assert_names(uint64_t address, const char *newest, const char *only)
{
    assert_string_equal(perf_map_newest(map, address) ?: "-", newest);
    assert_string_equal(perf_map_only(map, address) ?: "-", only);
}

static void dialects_and_garbage(void **state)
{
    (void)state;
    append("100 10 plain\n"
           "0x0000200 0X1A int Shop.total(int, long) \r\n"
           "\n"
           "garbage\n300\n300 10\n300 10 \n-300 10 negative\n300 1g hex\n"
           "10000000000000300 10 wide\n300 ffffffffffffffff wraps\n"
           " 400\t8\ttabs\n"
           "500 0 empty\n");
    assert_names(0xff, "-", "-");
    assert_names(0x10f, "plain", "plain");
    assert_names(0x110, "-", "-");
    assert_string_equal(perf_map_only(map, 0x219), "int Shop.total(int, long)");
    assert_names(0x300, "-", "-");
    assert_names(0x400, "tabs", "tabs");
    assert_names(0x500, "-", "-");
    assert_int_equal(perf_map_dropped(map), 8);
}

static void a_line_counts_once_it_is_whole(void **state)
{
    (void)state;
    append("100 10 first\n200 10 sec");
    assert_names(0x200, "-", "-");
    append("ond\n");
    assert_names(0x200, "second", "second");
}

static void a_rewritten_file_is_read_again(void **state)
{
    (void)state;
    append("100 10 first\n200 10 kept\n");
    const char *const first = perf_map_newest(map, 0x100);
    assert_int_equal(ftruncate(fileno(file), 0), 0);
    append("100 10 short\n");
    assert_names(0x100, "short", "-");
    assert_int_equal(ftruncate(fileno(file), 0), 0);
    append("100 10 longer than before\n200 10 kept\n");
    assert_names(0x100, "longer than before", "-");
    assert_names(0x200, "kept", "kept");
    assert_string_equal(first, "first");
}

static void a_line_past_the_limit_hides_older_names(void **state)
{
    (void)state;
    fprintf(file, "100 10 old\n100 10 x%*s", 2 * PERF_MAP_MAX_LINE_BYTES, "");
    append("300 10 tail\n200 10 next\n");
    assert_names(0x100, "-", "-");
    assert_names(0x200, "next", "next");
    assert_names(0x300, "-", "-");
    assert_int_equal(perf_map_dropped(map), 1);
}

static void names_are_bounded(void **state)
{
    enum { NAME_BYTES = 8192, N_LINES = PERF_MAP_MAX_NAME_BYTES / NAME_BYTES };

    (void)state;
    for (int i = 0; i < N_LINES; i++)
        fprintf(file, "%x 1 f%*d\n", i, NAME_BYTES - 1, i);
    append("");
    assert_non_null(perf_map_only(map, N_LINES * 9 / 10));
    assert_names(N_LINES - 1, "-", "-");
    assert_in_range(perf_map_dropped(map), 1, N_LINES / 10);
}

static void ranges_are_bounded(void **state)
{
    (void)state;
    for (int i = 0; i <= PERF_MAP_MAX_RANGES; i++)
        fprintf(file, "%x 1 f\n", 2 * i);
    append("");
    assert_names(0, "-", "-");
    assert_names(UINT64_C(2) * PERF_MAP_MAX_RANGES, "f", "-");
    assert_int_equal(perf_map_dropped(map), PERF_MAP_MAX_RANGES);
}

static void agrees_with_painting_each_address(void **state)
{
    enum { N_ADDRESSES = 4000, MAX_SIZE = 24 };
    static char newest[N_ADDRESSES][2];
    static bool contested[N_ADDRESSES];
    uint64_t seed = 7;

    (void)state;
    for (int i = 1; i <= 1000; i++) {
        const unsigned start = random_below(&seed, N_ADDRESSES - MAX_SIZE);
        const unsigned size = random_below(&seed, MAX_SIZE);
        const char name = "aaab"[random_below(&seed, 4)];
        fprintf(file, "%x %x %c\n", start, size, name);
        for (unsigned at = start; at < start + size; at++) {
            contested[at] |= newest[at][0] != '\0' && newest[at][0] != name;
            newest[at][0] = name;
        }
        if (i % 25 != 0)
            continue;
        append("");
        for (unsigned at = 0; at < N_ADDRESSES; at++) {
            const char *const expected = newest[at][0] != '\0' ? newest[at] : "-";
            assert_names(at, expected, contested[at] ? "-" : expected);
        }
    }
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(dialects_and_garbage),
        TEST(a_line_counts_once_it_is_whole),
        TEST(a_rewritten_file_is_read_again),
        TEST(a_line_past_the_limit_hides_older_names),
        TEST(names_are_bounded),
        TEST(ranges_are_bounded),
        TEST(agrees_with_painting_each_address),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
