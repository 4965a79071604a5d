#include "scratch.h"
#include "store/log.h"
#include "unit.h"

#include <pthread.h>
#include <sys/stat.h>

static struct directory directory;

static void open_log(void)
{
    assert_int_equal(directory_open(&directory, ".", NULL), WICK_OK);
    log_open(&directory, NULL, NULL);
}

static void repeats_are_folded(void **state)
{
    (void)state;
    open_log();
    assert_int_not_equal(access("wick.log", F_OK), 0);
    for (int i = 0; i < 6; i++)
        log_line("%s", i % 2 && i < 4 ? "b" : "a\n");
    log_flush();

    static const char *const expected[] = {"a\\x0a\n", "b\n", "a\\x0a (repeats: 3)\n",
                                           "b (repeats: 1)\n"};
    char line[256];
    FILE *const file = fopen("wick.log", "r");
    assert_non_null(file);
    for (size_t i = 0; i < 4; i++) {
        assert_non_null(fgets(line, sizeof line, file));
        assert_string_equal(strchr(strchr(line, ':'), ' ') + 1, expected[i]);
    }
    assert_null(fgets(line, sizeof line, file));
    fclose(file);
}

static void *write_much(void *name)
{
    for (int i = 0; i < 1500; i++)
        log_line("%s %900d", (const char *)name, i);
    return NULL;
}

static void it_stays_small_and_private(void **state)
{
    (void)state;
    open_log();
    pthread_t other;
    assert_int_equal(pthread_create(&other, NULL, write_much, "other"), 0);
    write_much("main");
    pthread_join(other, NULL);
    for (int i = 0; i < 2; i++) {
        struct stat status;
        assert_int_equal(stat(i ? "wick.log.1" : "wick.log", &status), 0);
        assert_in_range(status.st_size, 1, 1 << 20);
        assert_int_equal(status.st_mode & 0777, 0600);
    }
}

static void no_link_is_followed(void **state)
{
    (void)state;
    open_log();
    assert_int_equal(symlink("target", "wick.log"), 0);
    log_line("anything");
    assert_int_not_equal(access("target", F_OK), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(repeats_are_folded, enter_scratch, remove_scratch),
        cmocka_unit_test_setup_teardown(it_stays_small_and_private, enter_scratch, remove_scratch),
        cmocka_unit_test_setup_teardown(no_link_is_followed, enter_scratch, remove_scratch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
