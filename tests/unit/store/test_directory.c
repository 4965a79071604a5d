/* Each test starts in an empty directory of its own. */
#include "scratch.h"
#include "store/directory.h"
#include "unit.h"

#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define TIME_NS INT64_C(1798185541999000000) /* 2026-12-25 07:59:01.999 */

static int write_profile(struct directory *directory, char *path, struct wick_error *err)
{
    struct wick_profile *const profile = wick_profile_new();
    void *bytes;
    size_t size;
    wick_profile_set_number(profile, WICK_PROFILE_TIME_NS, TIME_NS);
    assert_int_equal(wick_profile_serialize(profile, WICK_ENCODING_GZIP, &bytes, &size, NULL),
                     WICK_OK);
    const int status = directory_write(directory, "cpu", TIME_NS, bytes, size, path, err);
    free(bytes);
    wick_profile_free(profile);
    return status;
}

static unsigned mode_of(const char *path)
{
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    return status.st_mode & 0777;
}

static size_t count_matches(const char *pattern)
{
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    const size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

static void files_are_private_and_never_overwritten(void **state)
{
    (void)state;
    struct directory directory;
    char path[PATH_MAX];
    assert_int_equal(directory_open(&directory, "a/b//", NULL), WICK_OK);
    assert_int_equal(write_profile(&directory, path, NULL), WICK_OK);
    assert_string_equal(path, "a/b/cpu-20261225T075901.999Z.pb.gz");
    assert_int_equal(write_profile(&directory, path, NULL), WICK_OK);
    assert_string_equal(path, "a/b/cpu-20261225T075902.000Z.pb.gz");

    assert_true(mode_of("a") == 0700 && mode_of("a/b") == 0700 && mode_of(path) == 0600);
    assert_true(count_matches("a/b/*") == 2 && count_matches("a/b/.w*") == 0);
    directory_close(&directory);
}

static void a_directory_outlasts_its_name(void **state)
{
    (void)state;
    struct directory directory;
    assert_int_equal(directory_open(&directory, "old", NULL), WICK_OK);
    assert_true(rename("old", "new") == 0 && chdir("new") == 0);
    assert_int_equal(write_profile(&directory, NULL, NULL), WICK_OK);
    assert_int_equal(count_matches("cpu-*"), 1);
    directory_close(&directory);
}

static void runs_never_share_a_folder(void **state)
{
    (void)state;
    struct directory first, second;
    assert_int_equal(directory_open_run(&first, "/bin/my $app", TIME_NS, NULL), WICK_OK);
    assert_int_equal(directory_open_run(&second, "/bin/my $app", TIME_NS, NULL), WICK_OK);
    assert_string_equal(first.path, "wick-profiles/20261225T075901.999Z-my__app");
    assert_string_equal(second.path, "wick-profiles/20261225T075902.000Z-my__app");
    directory_close(&first);
    directory_close(&second);
}

static void only_a_new_directory_is_removed(void **state)
{
    (void)state;
    struct directory created, found;
    assert_int_equal(directory_open(&created, "out", NULL), WICK_OK);
    assert_int_equal(directory_open(&found, "out", NULL), WICK_OK);
    directory_remove_if_empty(&found);
    assert_int_equal(count_matches("out"), 1);
    directory_remove_if_empty(&created);
    assert_int_equal(count_matches("out"), 0);
    directory_close(&created);
    directory_close(&found);
}

static void a_file_in_the_way_is_explained(void **state)
{
    (void)state;
    struct directory directory;
    struct wick_error err;
    assert_int_equal(mknod("file", S_IFREG | 0600, 0), 0);
    assert_int_equal(directory_open(&directory, "file/out", &err), WICK_ERR_SYSTEM);
    assert_int_equal(directory_open(&directory, "file", &err), WICK_ERR_SYSTEM);
    assert_string_equal(err.message,
                        "cannot write profiles to 'file': Not a directory; a file is in the way, "
                        "so name another directory with -o DIR");
}

static void a_failed_write_leaves_nothing(void **state)
{
    (void)state;
    struct directory directory;
    struct wick_error err;
    struct rlimit usual;
    assert_int_equal(directory_open(&directory, ".", NULL), WICK_OK);
    assert_true(getrlimit(RLIMIT_FSIZE, &usual) == 0 && signal(SIGXFSZ, SIG_IGN) != SIG_ERR);

    setrlimit(RLIMIT_FSIZE, &(struct rlimit){8, usual.rlim_max});
    const int status = write_profile(&directory, NULL, &err);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_int_equal(status, WICK_ERR_SYSTEM);
    assert_non_null(strstr(err.message, "File too large"));
    assert_int_equal(count_matches("*") + count_matches(".w*"), 0);
    directory_close(&directory);
}

#define in_scratch(test) cmocka_unit_test_setup_teardown(test, enter_scratch, remove_scratch)

int main(void)
{
    const struct CMUnitTest tests[] = {
        in_scratch(files_are_private_and_never_overwritten),
        in_scratch(a_directory_outlasts_its_name),
        in_scratch(runs_never_share_a_folder),
        in_scratch(only_a_new_directory_is_removed),
        in_scratch(a_file_in_the_way_is_explained),
        in_scratch(a_failed_write_leaves_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
