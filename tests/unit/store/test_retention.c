#include "base/clock.h"
#include "base/file_time.h"
#include "scratch.h"
#include "store/retention_sweep.h"
#include "unit.h"

#include <fcntl.h>
#include <sys/stat.h>

#define NOW INT64_C(1798185541)
enum { HOUR = 3600, BLOCK = 4096 };

static struct directory directory;

static const char *name_of(const char *kind, int64_t time)
{
    static char name[NAME_MAX];
    snprintf(name, sizeof name, "%s-%s.pb.gz", kind, file_time_format(time * 1000).text);
    return name;
}

static void plant(const char *name, time_t changed)
{
    assert_int_equal(mknod(name, S_IFREG | 0600, 0), 0);
    assert_int_equal(utimensat(AT_FDCWD, name, (struct timespec[]){{changed, 0}, {changed, 0}}, 0),
                     0);
}

static bool exists(const char *name)
{
    return faccessat(AT_FDCWD, name, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

static struct sweeper sweeper_for(int64_t age, int64_t blocks)
{
    assert_int_equal(directory_open(&directory, ".", NULL), WICK_OK);
    return (struct sweeper){.plan = {age * NS_PER_SECOND, blocks * BLOCK}, .directory = &directory};
}

static void sweep(struct sweeper *sweeper, int64_t time, int64_t uptime)
{
    sweeper_run(sweeper, (struct sweep_moment){time * NS_PER_SECOND, uptime * NS_PER_SECOND});
}

static void only_its_own_files_go(void **state)
{
    (void)state;
    static const char *const others[] = {"cpu.pb.gz",
                                         "cpu-20200101T000000.000Z.pb.gz.bak",
                                         "my-cpu-20200101T000000.000Z.pb.gz",
                                         "-20200101T000000.000Z.pb.gz",
                                         "cpu-20200231T000000.000Z.pb.gz",
                                         ".wick-notes.tmp",
                                         "wick.log"};
    for (size_t i = 0; i < ARRAY_COUNT(others); i++)
        plant(others[i], 0);
    assert_int_equal(symlink("cpu.pb.gz", name_of("cpu", 1)), 0);
    assert_int_equal(mkdir(name_of("cpu", 2), 0700), 0);
    plant(name_of("cpu", 3), 0);
    plant(name_of("cpu", NOW), 0);
    plant(name_of("heap", 4), 0);
    plant(".wick-1-0.tmp", 0);
    plant(".wick-2-0.tmp", NOW);

    struct sweeper sweeper = sweeper_for(HOUR, 1);
    sweep(&sweeper, NOW, 1);
    for (size_t i = 0; i < ARRAY_COUNT(others); i++)
        assert_true(exists(others[i]));
    assert_true(exists(name_of("cpu", 1)) && exists(name_of("cpu", 2)));
    assert_true(exists(name_of("cpu", NOW)) && exists(name_of("heap", 4)));
    assert_true(exists(".wick-2-0.tmp"));
    assert_false(exists(name_of("cpu", 3)) || exists(".wick-1-0.tmp"));
    sweeper_free(&sweeper);
}

static void more_files_than_a_listing_holds_go_oldest_first(void **state)
{
    (void)state;
    enum { FILES = 17000, KEPT = 100 };
    plant("original", 0);
    for (int i = 0; i < FILES; i++)
        assert_int_equal(link("original", name_of("cpu", NOW - i)), 0);
    struct sweeper sweeper = sweeper_for(0, KEPT);
    sweep(&sweeper, NOW, 1);
    for (int i = 0; i < FILES; i++)
        assert_int_equal(exists(name_of("cpu", NOW - i)), i < KEPT);
    sweeper_free(&sweeper);
}

static void a_step_forward_makes_nothing_older(void **state)
{
    (void)state;
    plant(name_of("cpu", NOW - 1), 0);
    plant(name_of("cpu", NOW), 0);
    struct sweeper sweeper = sweeper_for(HOUR, 0);
    sweep(&sweeper, NOW, 1);
    sweep(&sweeper, 2 * NOW, 100);
    assert_true(exists(name_of("cpu", NOW - 1)));
    plant(name_of("cpu", 2 * NOW), 0);
    plant(name_of("cpu", 2 * NOW + 1), 0);
    sweep(&sweeper, 2 * NOW + HOUR + 10, 100 + HOUR + 10);
    assert_false(exists(name_of("cpu", NOW - 1)) || exists(name_of("cpu", 2 * NOW)));
    sweeper_free(&sweeper);
}

static void after_a_step_back_the_future_makes_room(void **state)
{
    (void)state;
    for (int i = 0; i < 3; i++) {
        plant(name_of("cpu", NOW - i), 0);
        plant(name_of("cpu", NOW + HOUR - i), 0);
    }
    struct sweeper sweeper = sweeper_for(0, 4);
    sweep(&sweeper, NOW, 1);
    for (int i = 0; i < 3; i++) {
        assert_true(exists(name_of("cpu", NOW - i)));
        assert_int_equal(exists(name_of("cpu", NOW + HOUR - i)), i == 0);
    }
    sweeper_free(&sweeper);
}

static void two_sweepers_do_not_delete_twice_as_much(void **state)
{
    (void)state;
    enum { KEPT = 64, ADDED = 3 };
    for (int i = 0; i < KEPT; i++)
        plant(name_of("cpu", NOW - i), 0);
    struct sweeper sweepers[] = {sweeper_for(0, KEPT), sweeper_for(0, KEPT)};

    for (int i = 0; i <= ADDED; i++) {
        if (i > 0)
            assert_int_equal(
                directory_write(&directory, "cpu", NOW * NS_PER_SECOND, "x", 1, NULL, NULL),
                WICK_OK);
        sweep(&sweepers[0], NOW, 1);
        sweep(&sweepers[1], NOW, 1);
    }
    for (int i = 0; i < KEPT; i++)
        assert_int_equal(exists(name_of("cpu", NOW - i)), i < KEPT - ADDED);

    sweeper_free(&sweepers[0]);
    sweeper_free(&sweepers[1]);
}

#define IN_SCRATCH(test) cmocka_unit_test_setup_teardown(test, enter_scratch, remove_scratch)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(only_its_own_files_go),
        IN_SCRATCH(more_files_than_a_listing_holds_go_oldest_first),
        IN_SCRATCH(a_step_forward_makes_nothing_older),
        IN_SCRATCH(after_a_step_back_the_future_makes_room),
        IN_SCRATCH(two_sweepers_do_not_delete_twice_as_much),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
